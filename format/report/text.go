package report

import (
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Number writes x to so many significant digits, with a short exponent.
func Number(x float64, digits int) string {
	text := strconv.FormatFloat(x+0, 'g', digits, 64) // the sum turns −0 into 0
	if size := math.Abs(x); size >= 1 && size < 1e6 {
		rounded, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return shorter.Replace(text)
}

var shorter = strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-")

// Count writes a number that is not negative with commas between its thousands.
func Count(n int) string {
	text := strconv.Itoa(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// Percent writes a share of 1 to a tenth of a per cent, and does not call a small one nothing.
func Percent(share float64) string {
	if share > 0 && share < 0.0005 {
		return "<0.1%"
	}
	return strings.TrimSuffix(strconv.FormatFloat(100*share, 'f', 1, 64), ".0") + "%"
}

// label cuts a user's text to a length that keeps the page small, and takes out the characters that
// would reverse the text around it.
func label(text string) string {
	const most = 200
	var kept []rune
	for _, r := range text {
		switch {
		case len(kept) == most:
			return string(kept) + "…"
		case unicode.IsSpace(r):
			r = ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			r = unicode.ReplacementChar
		}
		kept = append(kept, r)
	}
	return string(kept)
}

// hundredths is a share as a length in per cent, as finely as a screen can show it.
func hundredths(share float64) float64 { return math.Round(share*1e4) / 100 }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
