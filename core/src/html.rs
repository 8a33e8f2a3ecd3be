//! What a reader sees of an HTML page. It needs only the tokens, so time and memory are linear.

use html5gum::{DefaultEmitter, State, Token, Tokenizer};

const UNSEEN: &str = "iframe noembed noframes script style template title";
const BLOCKS: &str = "address article aside blockquote br caption dd details dialog div dl dt fieldset figcaption \
    figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tr ul";

fn is_among(names: &str, name: &[u8]) -> bool {
    names.split(' ').any(|known| known.as_bytes() == name)
}

/// How HTML reads what follows a start tag, if not as markup.
fn state_after(name: &[u8]) -> Option<State> {
    match name {
        b"textarea" | b"title" => Some(State::RcData),
        b"iframe" | b"noembed" | b"noframes" | b"style" | b"xmp" => Some(State::RawText),
        b"script" => Some(State::ScriptData),
        b"plaintext" => Some(State::PlainText),
        _ => None,
    }
}

/// The text so far, and how many elements of each sort that matters are open.
#[derive(Default)]
struct Page {
    text: String,
    line: String,
    unseen: usize,
    preformatted: usize,
    /// SVG and `MathML`, where `<style/>` is a whole element.
    foreign: usize,
}

impl Page {
    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.line).replace('\0', "");
        let line = match self.preformatted {
            0 => line.split_whitespace().collect::<Vec<_>>().join(" "),
            _ => line.trim_matches('\n').to_owned(),
        };
        if !line.is_empty() && !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(&line);
    }

    fn push(&mut self, text: &[u8]) {
        if self.unseen == 0 {
            self.line.push_str(&String::from_utf8_lossy(text));
        }
    }

    /// An element opens, if `step` is 1, or closes, if it is -1.
    fn tag(&mut self, name: &[u8], step: isize) {
        if self.unseen == 0 && is_among(BLOCKS, name) {
            self.end_line();
        }
        let open = match name {
            b"td" | b"th" => return self.push(b" "),
            b"pre" => &mut self.preformatted,
            b"svg" | b"math" => &mut self.foreign,
            _ if is_among(UNSEEN, name) => &mut self.unseen,
            _ => return,
        };
        *open = open.saturating_add_signed(step);
    }
}

/// The page's text, with a line for each block.
pub fn html_to_text(html: &str) -> String {
    let (mut page, mut tokens) =
        (Page::default(), Tokenizer::new_with_emitter(html, DefaultEmitter::<()>::default()));
    while let Some(Ok(token)) = tokens.next() {
        match token {
            Token::StartTag(tag)
                if tag.self_closing && (page.foreign > 0 || is_among("svg math", &tag.name)) => {}
            Token::StartTag(tag) => {
                page.tag(&tag.name, 1);
                if let Some(alt) = tag.attributes.get(b"alt".as_slice()).filter(|_| *tag.name == b"img") {
                    page.push(alt);
                }
                if let Some(state) = state_after(&tag.name) {
                    tokens.set_state(state);
                }
            }
            Token::EndTag(tag) => page.tag(&tag.name, -1),
            Token::String(text) => page.push(&text),
            _ => {}
        }
    }
    page.end_line();
    page.text
}
