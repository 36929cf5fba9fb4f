//! Reads HCL 1, the syntax of CLI configuration, and with it JSON.
//!
//! The parser for configurations cannot do this: HCL 1 has quoted attribute names, commas between
//! attributes, and no templates, so `"${HOME}"` is plain text.

use logos::{Lexer, Logos};

const MAX_DEPTH: usize = 64;

/// `a "b" { … }` is read as `a = { b = { … } }`. Objects keep their order and repeated keys.
#[derive(Debug, PartialEq)]
pub(super) enum Node {
    /// A string, a number or a boolean.
    Text(String),
    List(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Node {
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// An object, or each of a list of them: JSON's way to repeat a block.
    pub fn each(&self) -> &[Node] {
        match self {
            Self::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        let entries = self.each().iter().flat_map(|node| match node {
            Self::Object(entries) => entries.as_slice(),
            _ => &[],
        });
        entries.map(|(key, value)| (key.as_str(), value))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().filter(|(name, _)| *name == key).map(|(_, value)| value).last()
    }
}

/// Fails with a line number and what was expected there. It quotes nothing: the text has tokens.
pub(super) fn parse(text: &str) -> Result<Node, (usize, &'static str)> {
    let mut lexer = Token::lexer(text);
    let root = match lexer.clone().next() {
        Some(Ok(Token::Open)) => {
            lexer.next();
            object(&mut lexer, 1).and_then(|root| match lexer.next() {
                None => Ok(root),
                Some(_) => Err("the end of the file"),
            })
        }
        _ => object(&mut lexer, 0),
    };
    root.map_err(|expected| (text[..lexer.span().start].matches('\n').count() + 1, expected))
}

#[derive(Logos, Clone)]
#[logos(skip r"[\s,\u{feff}]+")]
#[logos(skip(r"(#|//)[^\n]*", allow_greedy = true))]
#[logos(skip r"/\*([^*]|\*+[^*/])*\*+/")]
enum Token {
    #[regex(r#""([^"\\\n]|\\.)*""#, |lexer| serde_json::from_str::<String>(lexer.slice()).ok())]
    #[regex(r"[A-Za-z0-9_.+-]+", |lexer| lexer.slice().to_owned())]
    #[regex(r"<<-?[A-Za-z0-9_]+\r?\n", heredoc)]
    Text(String),
    #[token("=")]
    #[token(":")]
    Assign,
    #[token("{")]
    Open,
    #[token("}")]
    Close,
    #[token("[")]
    OpenList,
    #[token("]")]
    CloseList,
}

fn heredoc(lexer: &mut Lexer<Token>) -> Option<String> {
    let marker = lexer.slice().trim_start_matches(['<', '-']).trim_end();
    let mut text = String::new();
    for line in lexer.remainder().split_inclusive('\n') {
        lexer.bump(line.len());
        if line.trim() == marker {
            return Some(text);
        }
        text.push_str(line);
    }
    None
}

/// Reads up to the closing brace, or at depth 0 to the end.
fn object(lexer: &mut Lexer<Token>, depth: usize) -> Result<Node, &'static str> {
    let mut entries = Vec::new();
    loop {
        match lexer.next() {
            None if depth == 0 => return Ok(Node::Object(entries)),
            Some(Ok(Token::Close)) if depth > 0 => return Ok(Node::Object(entries)),
            Some(Ok(Token::Text(key))) => entries.push((key, after_key(lexer, depth + 1)?)),
            None => return Err("a closing brace"),
            _ => return Err("a name"),
        }
    }
}

fn after_key(lexer: &mut Lexer<Token>, depth: usize) -> Result<Node, &'static str> {
    match lexer.next() {
        _ if depth > MAX_DEPTH => Err("less nesting"),
        Some(Ok(Token::Assign)) => value(lexer.next(), lexer, depth),
        Some(Ok(Token::Open)) => object(lexer, depth),
        Some(Ok(Token::Text(label))) => {
            Ok(Node::Object(vec![(label, after_key(lexer, depth + 1)?)]))
        }
        _ => Err("`=` or a block"),
    }
}

fn value(
    first: Option<Result<Token, ()>>,
    lexer: &mut Lexer<Token>,
    depth: usize,
) -> Result<Node, &'static str> {
    match first {
        _ if depth > MAX_DEPTH => Err("less nesting"),
        Some(Ok(Token::Text(text))) => Ok(Node::Text(text)),
        Some(Ok(Token::Open)) => object(lexer, depth),
        Some(Ok(Token::OpenList)) => {
            let mut items = Vec::new();
            loop {
                match lexer.next() {
                    Some(Ok(Token::CloseList)) => return Ok(Node::List(items)),
                    next => items.push(value(next, lexer, depth + 1)?),
                }
            }
        }
        _ => Err("a value, such as a quoted string"),
    }
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn hcl_and_json_give_one_tree() {
        let hcl = "\u{feff}# note\r\na \"b\" { \"c/d\" = \"${HOME}\", /* x */ e = [1, true,] }\r\n\
                   f = <<EOT\nline\nEOT";
        let json = r#"{"a": {"b": {"c/d": "${HOME}", "e": [1, true]}}, "f": "line\n"}"#;
        assert_eq!(parse(hcl).unwrap(), parse(json).unwrap());
    }

    #[test]
    fn mistakes_name_their_line() {
        assert_eq!(parse("a {\n  b = \"open\n}").unwrap_err().0, 2);
        assert_eq!(parse("a {\n").unwrap_err(), (2, "a closing brace"));
        assert_eq!(parse(&format!("a = {}", "[".repeat(9999))).unwrap_err().1, "less nesting");
    }
}
