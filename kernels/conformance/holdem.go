package conformance

func holdemCases(bool) []Case { return nil }
