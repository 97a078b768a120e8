package read

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/xuri/excelize/v2"
)

// parts are the files in a workbook that hold its cells.
type parts struct {
	sheets map[string][]byte // by name
	shared []richText        // the strings that cells refer to by number
}

// A link leads from one file of a workbook to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

func findParts(file *excelize.File) (p parts, err error) {
	content := func(name string) []byte {
		stored, _ := file.Pkg.Load(name)
		text, _ := stored.([]byte)
		return text
	}
	decode := func(name string, into any) error {
		decoder := xml.NewDecoder(bytes.NewReader(content(name)))
		decoder.CharsetReader = file.CharsetReader
		return decoder.Decode(into)
	}
	// follow returns the links of a file, with each target as a name in the zip.
	follow := func(from string) ([]link, error) {
		var all struct{ Relationship []link }
		folder, name := path.Split(from)
		err := decode(folder+"_rels/"+name+".rels", &all)
		for i, l := range all.Relationship {
			target := strings.ReplaceAll(l.Target, `\`, "/")
			if !path.IsAbs(target) {
				target = path.Join("/", folder, target)
			}
			all.Relationship[i].Target = target[1:]
		}
		return all.Relationship, err
	}
	links, err := follow("")
	if err == nil {
		links, err = follow(targetOfType(links, "officeDocument"))
	}
	if err != nil {
		return p, err
	}
	p.sheets = map[string][]byte{}
	for _, sheet := range file.WorkBook.Sheets.Sheet {
		for _, l := range links {
			if l.ID == sheet.ID {
				p.sheets[sheet.Name] = content(l.Target)
			}
		}
	}
	const usualStrings = "xl/sharedStrings.xml" // the library also moves other spellings there
	var all struct {
		Items []richText `xml:"si"`
	}
	for _, name := range []string{targetOfType(links, "sharedStrings"), usualStrings} {
		if len(content(name)) > 0 {
			err = decode(name, &all)
			break
		}
	}
	p.shared = all.Items
	return p, err
}

func targetOfType(links []link, kind string) string {
	for _, l := range links {
		if path.Base(l.Type) == kind {
			return l.Target
		}
	}
	return ""
}

// richText is a string, whole or in runs of different formats.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

// escapes matches the way in which Excel writes a character that XML cannot hold.
var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[[:xdigit:]]{4}_`) })

func (r richText) String() string {
	text := r.Text + strings.Join(r.Runs, "")
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // four digits, as matched
		return string(rune(code))
	})
}

// sharedText returns the string that a cell refers to.
func sharedText(number string, shared []richText) (string, error) {
	if number == "" {
		return "", nil
	}
	i, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || i < 0 || i >= len(shared) {
		return "", fmt.Errorf("it has no string %.20q", number)
	}
	return shared[i].String(), nil
}
