package text_test

import (
	"testing"

	"github.com/matrixgame/matrixgame/format/internal/text"
)

func TestDecode(t *testing.T) {
	const meta = `<meta charset="koi8-r">`
	for _, c := range []struct{ data, encoding, want string }{
		{"\ufeffé", "", "é"}, {"\xe9", "", "é"}, {"\xff\xfe\xe9\x00", "", "é"}, {"\xe4", "Windows-1251", "д"}, {"\ufeffé", "windows-1251", "é"},
		{"é" + meta, "", "é" + meta}, {"\xe9" + meta, "", "é" + meta},
	} {
		if got, err := text.Decode([]byte(c.data), c.encoding); err != nil || string(got) != c.want {
			t.Errorf("%q in %q gives %q: %v", c.data, c.encoding, got, err)
		}
	}
}
