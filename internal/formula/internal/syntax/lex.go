package syntax

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A token is a name, a number, a string, a dot, or punctuation (of kind Operator). The end has empty text.
type token struct {
	kind  Kind
	text  string
	value float64
}

// Longer marks come before their prefixes.
var punctuation = []string{"%in%", "||", "**", "<=", ">=", "==", "!=", "~", "|", "&", "!", "<", ">", "+", "-", "*", "/", ":", "^", "(", ")", ",", "="}

var numberPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
})

func lex(text string) ([]token, error) {
	var tokens []token
	for text = strings.TrimSpace(text); text != ""; {
		next, length, err := firstToken(text)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, next)
		text = strings.TrimLeftFunc(text[length:], unicode.IsSpace)
	}
	return append(tokens, token{kind: Operator}), nil
}

func firstToken(text string) (next token, length int, err error) {
	if strings.IndexByte("`\"'", text[0]) >= 0 {
		return quoted(text)
	}
	if n := nameLength(text); n > 0 {
		if text[:n] == "." {
			return token{kind: Dot, text: "."}, 1, nil
		}
		return token{kind: Name, text: text[:n]}, n, nil
	}
	for _, mark := range punctuation {
		if strings.HasPrefix(text, mark) {
			return token{kind: Operator, text: strings.Replace(mark, "**", "^", 1)}, len(mark), nil
		}
	}
	if digits := numberPattern().FindString(text); digits != "" {
		value, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			return token{}, 0, fmt.Errorf("the number %.40s is too large", digits)
		}
		return token{kind: Number, text: digits, value: value}, len(digits), nil
	}
	r, _ := utf8.DecodeRuneInString(text)
	return token{}, 0, fmt.Errorf("unexpected %q; put an unusual column name in backquotes", r)
}

// nameLength returns the length of the unquoted name that starts text, or 0.
func nameLength(text string) int {
	for i, r := range text {
		digit := unicode.IsDigit(r)
		if digit && (i == 0 || i == 1 && text[0] == '.') {
			return 0
		}
		if !digit && !unicode.IsLetter(r) && !unicode.IsMark(r) && r != '.' && r != '_' {
			return i
		}
	}
	return len(text)
}

// quoted reads a name in backquotes, or a string in other quotes.
func quoted(text string) (next token, length int, err error) {
	mark, kind := text[0], String
	if mark == '`' {
		kind = Name
	}
	var content []byte
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == mark && kind == Name && len(content) == 0:
			return token{}, 0, errors.New("a name in backquotes is empty")
		case text[i] == mark:
			return token{kind: kind, text: string(content)}, i + 1, nil
		case text[i] == '\\' && i+1 < len(text) && (text[i+1] == mark || text[i+1] == '\\'):
			i++
		}
		content = append(content, text[i])
	}
	return token{}, 0, fmt.Errorf("the quote %c is not closed", mark)
}
