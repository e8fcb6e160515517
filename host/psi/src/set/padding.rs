//! What is trimmed from both ends of an item.

/// Spaces, and the marks without width that come along with copied text.
pub fn is_padding(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

pub fn unpadded(text: &str) -> &str {
    text.trim_matches(is_padding)
}
