package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// A look is what a cell's number format says about the meaning of its number.
type look uint8

const (
	plainLook   look = iota
	percentLook      // 0.55 is shown as 55%
	dateLook
	date1904Look // in a workbook that counts days from 1904
)

func (b *workbook) look(style int) look {
	found, known := b.looks[style]
	if !known {
		if s, err := b.GetStyle(style); err == nil {
			found = lookOf(s)
		}
		if props := b.WorkBook.WorkbookPr; found == dateLook && props != nil && props.Date1904 {
			found = date1904Look
		}
		b.looks[style] = found
	}
	return found
}

func lookOf(s *excelize.Style) look {
	if s.CustomNumFmt == nil {
		switch id := s.NumFmt; { // the built-in formats of ECMA-376, with those for East Asia and Thailand
		case id == 9, id == 10, id == 67, id == 68:
			return percentLook
		case 14 <= id && id <= 22, 27 <= id && id <= 36, 45 <= id && id <= 47, 50 <= id && id <= 58, 71 <= id && id <= 81:
			return dateLook
		}
		return plainLook
	}
	parser := nfp.NumberFormatParser()
	for _, section := range parser.Parse(*s.CustomNumFmt) {
		for _, item := range section.Items {
			switch item.TType {
			case nfp.TokenTypePercent:
				return percentLook
			case nfp.TokenTypeDateTimes, nfp.TokenTypeElapsedDateTimes:
				return dateLook
			}
		}
	}
	return plainLook
}

// write gives text that reads back as x, unless x stands for a date.
func (l look) write(x float64) (text string, isNumber bool) {
	text = strconv.FormatFloat(x, 'f', -1, 64)
	switch l {
	case dateLook, date1904Look:
		when, _ := excelize.ExcelDateToTime(x, l == date1904Look)
		switch {
		case x < 1:
			return when.Format(time.TimeOnly), false
		case x == math.Floor(x):
			return when.Format(time.DateOnly), false
		}
		return when.Format(time.DateTime), false
	case percentLook:
		// Moving the point loses nothing, which multiplying by 100 would.
		whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
		fraction += "00"
		whole, fraction = whole+fraction[:2], strings.TrimRight(fraction[2:], "0")
		text = strings.TrimLeft(whole[:len(whole)-1], "0") + whole[len(whole)-1:] + strings.TrimSuffix("."+fraction, ".") + "%"
		if x < 0 {
			text = "-" + text
		}
	case plainLook:
	}
	return text, true
}

func isDate(cell string) bool {
	return slices.ContainsFunc([]string{time.DateOnly, time.TimeOnly, time.DateTime, time.RFC3339, "2006-01-02T15:04:05"}, func(layout string) bool {
		_, err := time.Parse(layout, cell)
		return err == nil
	})
}
