package sbfs

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tickreplay/tickreplay/internal/limits"
)

// An element is a node of the XML. A nil one stands for any that was left out,
// and has no attributes or children: the format leaves out all defaults.
type element struct {
	name         string
	attributes   []xml.Attr
	children     []*element
	line, column int
}

func (e *element) lookup(name string) (string, bool) {
	if e != nil {
		for _, a := range e.attributes {
			if a.Name.Local == name {
				return a.Value, true
			}
		}
	}
	return "", false
}

func (e *element) get(name string) string {
	text, _ := e.lookup(name)
	return text
}

func (e *element) all(name string) []*element {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.children), func(c *element) bool { return c.name != name })
}

func (e *element) child(name string) *element {
	if all := e.all(name); len(all) > 0 {
		return all[0]
	}
	return nil
}

// parse reads a document into elements. Its entities are never expanded.
func parse(file string, r io.Reader) (*element, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limits.SimulationBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limits.SimulationBytes {
		return nil, &Problem{file, 1, 1, fmt.Errorf("the file is larger than a simulation's limit of %d MiB", limits.SimulationBytes>>20)}
	}
	d := xml.NewDecoder(bytes.NewReader(data))
	d.CharsetReader = charsetReader
	open := []*element{{}}
	for {
		line, column := d.InputPos()
		token, err := d.Token()
		switch syntax, isSyntax := errors.AsType[*xml.SyntaxError](err); {
		case errors.Is(err, io.EOF) && len(open[0].children) == 1:
			return open[0].children[0], nil
		case errors.Is(err, io.EOF):
			return nil, &Problem{file, 1, 1, errors.New("this is not a simulation: a .sbfs file is XML with one <Simulation> element")}
		case isSyntax:
			line, column = d.InputPos()
			return nil, &Problem{file, line, column, errors.New("the XML is damaged: " + syntax.Msg)}
		case err != nil:
			return nil, &Problem{file, line, column, err}
		}
		switch t := token.(type) {
		case xml.StartElement:
			if len(open) > limits.XMLDepth {
				return nil, &Problem{file, line, column, fmt.Errorf("elements nest more than %d deep", limits.XMLDepth)}
			}
			e, parent := &element{name: t.Name.Local, attributes: slices.DeleteFunc(t.Attr, isMarkup), line: line, column: column}, open[len(open)-1]
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
}

// isMarkup reports an attribute of XML or XMI itself, such as a namespace.
func isMarkup(a xml.Attr) bool { return a.Name.Space != "" || a.Name.Local == "xmlns" }

func charsetReader(label string, r io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") { // converted already, by its byte-order mark
		return r, nil
	}
	encoding, err := htmlindex.Get(label)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(r), nil
}
