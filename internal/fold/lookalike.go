package fold

// lookAlike maps a lower-case letter or a sign to the ASCII one that it, or its
// capital, is drawn like.
func lookAlike(r rune) rune {
	switch r {
	case 'а', 'α', 'ɑ', 'ᴀ', 'ꭺ':
		return 'a'
	case 'в', 'β', 'ʙ', 'ƅ', 'ᏼ':
		return 'b'
	case 'с', 'ϲ', 'ᴄ', 'ⲥ', 'ꮯ':
		return 'c'
	case 'ԁ', 'ᴅ', 'ꭰ':
		return 'd'
	case 'е', 'ε', 'ᴇ', 'ҽ', 'ꭼ':
		return 'e'
	case 'ꜰ', 'ϝ':
		return 'f'
	case 'ɡ', 'ɢ', 'ԍ', 'ց':
		return 'g'
	case 'н', 'η', 'һ', 'ʜ', 'հ', 'ꮋ':
		return 'h'
	case 'і', 'ι', 'ı', 'ɩ', 'ɪ', 'ӏ':
		return 'i'
	case 'ј', 'ϳ', 'ȷ', 'ᴊ':
		return 'j'
	case 'к', 'κ', 'ᴋ', 'ꮶ':
		return 'k'
	case 'ʟ', 'ꮮ':
		return 'l'
	case 'м', 'μ', 'ᴍ', 'ꮇ':
		return 'm'
	case 'ν', 'ɴ', 'ո':
		return 'n'
	case 'о', 'ο', 'ᴏ', 'օ', 'ⲟ':
		return 'o'
	case 'р', 'ρ', 'ᴘ', 'ⲣ', 'ꮲ':
		return 'p'
	case 'ԛ', 'ꞯ':
		return 'q'
	case 'ʀ', 'ꭱ':
		return 'r'
	case 'ѕ', 'ꜱ', 'ꮪ':
		return 's'
	case 'т', 'τ', 'ᴛ', 'ꭲ':
		return 't'
	case 'ᴜ', 'ս':
		return 'u'
	case 'ѵ', 'ᴠ':
		return 'v'
	case 'ԝ', 'ѡ', 'ᴡ', 'ꮃ':
		return 'w'
	case 'х', 'χ':
		return 'x'
	case 'у', 'υ', 'ү', 'ʏ':
		return 'y'
	case 'ζ', 'ᴢ':
		return 'z'
	case '‘', '’', '‚', '‛', 'ʼ', 'ʻ', '′', '´':
		return '\''
	case '“', '”', '„', '‟', '″':
		return '"'
	case '‐', '‑', '‒', '–', '—', '―', '−':
		return '-'
	case '⁄', '∕':
		return '/'
	case 'ς':
		return 'σ'
	}
	// Letters in black circles and squares have no compatibility form.
	for _, first := range [...]rune{0x1f150, 0x1f170} {
		if r >= first && r < first+26 {
			return 'a' + r - first
		}
	}
	return r
}

// amongLatin reads the small letters that resemble one Latin letter while their
// capitals resemble another, or none. It holds only beside a Latin letter.
func amongLatin(r rune) byte {
	switch r {
	case 'ν':
		return 'v'
	case 'υ':
		return 'u'
	case 'η', 'п':
		return 'n'
	case 'γ':
		return 'y'
	case 'ω':
		return 'w'
	case 'г':
		return 'r'
	case 'ь':
		return 'b'
	case 'ӏ':
		return 'l'
	}
	return 0
}
