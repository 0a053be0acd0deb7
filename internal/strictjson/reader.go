package strictjson

import "strconv"

// Reader takes a text of a known shape apart without building maps. Each method
// reads one value; a value of another type is skipped and reads as zero.
type Reader struct{ p parser }

// NewReader reads from data.
func NewReader(data []byte) *Reader { return &Reader{parser{s: string(data)}} }

// Object calls member with each key, and reports whether there was an object.
// Member must read the value, and see to keys that appear twice.
func (r *Reader) Object(member func(key string)) bool {
	p := &r.p
	if !p.take("{") {
		r.Skip()
		return false
	}
	p.members("}", func() {
		if !p.take(`"`) {
			p.fail("expected a key in straight double quotes")
		} else if key := p.text(); p.take(":") {
			member(key)
		} else {
			p.fail("expected a colon after the key")
		}
	})
	return true
}

// List calls item, which must read it, for each value of an array.
func (r *Reader) List(item func()) {
	if r.p.take("[") {
		r.p.members("]", item)
	} else {
		r.Skip()
	}
}

// Text reads a string.
func (r *Reader) Text() string {
	if r.p.take(`"`) {
		return r.p.text()
	}
	r.Skip()
	return ""
}

// Int reads a whole number.
func (r *Reader) Int() int {
	p := &r.p
	if p.space(); p.i == len(p.s) || p.s[p.i]-'0' > 9 && p.s[p.i] != '-' {
		r.Skip()
		return 0
	}
	n, _ := strconv.Atoi(string(p.number()))
	return n
}

// Skip reads any value.
func (r *Reader) Skip() { r.p.value() }

// Fail stops the reading, unless an earlier fault has.
func (r *Reader) Fail(cause string) { r.p.fail(cause) }

// End gives the first fault, as an *Error. Text left unread is one.
func (r *Reader) End() error { return r.p.end() }
