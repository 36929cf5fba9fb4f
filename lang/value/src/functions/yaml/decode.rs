//! Builds a value from a YAML parser's events.

use std::collections::HashMap;

use granit_parser::{Event, Options, Parser, StrInput, Tag};

use super::scalar;
use crate::{Error, Result, Type, Value, convert, limits};

pub(super) fn document(text: &str) -> Result<Value> {
    // These make it as lenient as libyaml, which the peers' parser descends from.
    let mut options = Options::default();

    options.bom_inside_document_as_content = true;
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    // The decoder has its own limit on depth.
    options.flow_nesting_limit = usize::MAX;
    // YAML 1.1 has one more line break than 1.2.
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace('\u{85}', "\n");
    let parser = Parser::new_from_str_with_options(&text, options);
    let mut decoder = Decoder { parser, anchors: HashMap::new(), line: 1 };
    decoder.document().map_err(|mut error| {
        if !error.is_limit() {
            error.message = format!("invalid YAML on line {}: {}", decoder.line, error.message);
        }
        error
    })
}

struct Decoder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    line: usize,
}

impl<'a> Decoder<'a> {
    fn document(&mut self) -> Result<Value> {
        if !matches!(
            (self.next()?, self.next()?),
            (Event::StreamStart { .. }, Event::DocumentStart { .. })
        ) {
            return Err(Error::invalid("there is no document"));
        }
        let first = self.next()?;
        let value = self.value(first, 0)?;
        match (self.next()?, self.next()?) {
            (Event::DocumentEnd { .. }, Event::StreamEnd { .. }) => Ok(value),
            _ => Err(Error::invalid("only one document is allowed")),
        }
    }

    fn next(&mut self) -> Result<Event<'a>> {
        match self.parser.next() {
            None => Err(Error::invalid("there is no document")),
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = error.marker().line();
                Err(Error::invalid(error.info()))
            }
        }
    }

    fn value(&mut self, event: Event<'a>, depth: usize) -> Result<Value> {
        limits::check_depth(depth)?;
        let (value, anchor) = match event {
            Event::Scalar { value: text, style, anchor_id: anchor, tag, .. } => {
                (scalar::resolve(&text, style, tag_name(tag.as_deref())?)?, anchor)
            }
            Event::SequenceStart { anchor_id: anchor, tag, .. } => {
                expect_tag(tag.as_deref(), "seq")?;
                (self.sequence(depth + 1)?, anchor)
            }
            Event::MappingStart { anchor_id: anchor, tag, .. } => {
                expect_tag(tag.as_deref(), "map")?;
                (self.mapping(depth + 1)?, anchor)
            }
            Event::Alias { anchor_id: anchor, .. } => {
                let cyclic = || Error::invalid("an alias is inside its own anchor");
                return self.anchors.get(&anchor).cloned().ok_or_else(cyclic);
            }
            _ => return Err(Error::invalid("a value is missing")),
        };
        limits::check(&value)?;
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    fn sequence(&mut self, depth: usize) -> Result<Value> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd { .. } => return Ok(Value::tuple(items)),
                event => items.push(self.value(event, depth)?),
            }
        }
    }

    fn mapping(&mut self, depth: usize) -> Result<Value> {
        let mut entries = Vec::new();
        loop {
            let key = match self.next()? {
                Event::MappingEnd { .. } => return Ok(Value::object(entries)),
                event @ Event::Scalar { .. } => convert(&self.value(event, depth)?, &Type::String)?,
                _ => Value::NULL,
            };
            let key = key.as_str().ok_or_else(|| Error::invalid("a key must be a string"))?;
            let event = self.next()?;
            let value = self.value(event, depth)?;
            match value.as_fields() {
                _ if key != "<<" => entries.push((key.clone(), value)),
                Some(merged) => entries.extend(merged.iter().cloned()),
                None => return Err(Error::invalid("only one mapping can be merged with <<")),
            }
            limits::check_weight(entries.len())?;
        }
    }
}

/// `str` for `!!str`, and empty for no tag.
fn tag_name(tag: Option<&Tag>) -> Result<&str> {
    let Some(tag) = tag else { return Ok("") };
    let unsupported = || Error::invalid(format!("the tag {} is not supported", tag.original()));
    (tag.handle() == "tag:yaml.org,2002:").then(|| tag.suffix()).ok_or_else(unsupported)
}

fn expect_tag(tag: Option<&Tag>, wanted: &str) -> Result<()> {
    match tag_name(tag)? {
        name if name.is_empty() || name == wanted => Ok(()),
        name => Err(Error::invalid(format!("the tag !!{name} does not fit a !!{wanted}"))),
    }
}
