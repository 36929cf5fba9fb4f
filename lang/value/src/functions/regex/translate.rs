//! Rewrites a Go regular expression for the `regex` crate.
//!
//! The two mostly agree. But Go's `\d`, `\w`, `\s` and `\b` are ASCII, its classes neither nest nor
//! have operators, and it reads a brace that starts no repetition as itself.

type Outcome<T = ()> = Result<T, &'static str>;

const MOST_REPETITIONS: u32 = 1000;
const POSIX_CLASSES: &str =
    "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";

/// The pattern with its groups unnamed, and the name that each had.
pub(super) fn from_go(pattern: &str) -> Outcome<(String, Vec<Option<String>>)> {
    let mut translator = Translator { rest: pattern, out: String::new(), groups: Vec::new() };
    translator.run()?;
    Ok((translator.out, translator.groups))
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    groups: Vec<Option<String>>,
}

impl<'a> Translator<'a> {
    fn run(&mut self) -> Outcome {
        let (mut depth, mut repeatable) = (0usize, false);
        while !self.rest.is_empty() {
            if let Some(operator) = self.repetition()? {
                if !std::mem::take(&mut repeatable) {
                    return Err("a repetition has nothing to repeat");
                }
                self.out.push_str(operator);
                self.copy("?");
                continue;
            }
            repeatable = !self.rest.starts_with(['(', '|']);
            if self.eat("(") {
                depth += usize::from(self.group()?);
            } else if self.copy(")") {
                depth = depth.checked_sub(1).ok_or("a `)` closes nothing")?;
            } else if self.eat("[") {
                self.class()?;
            } else {
                self.atom()?;
            }
        }
        if depth == 0 { Ok(()) } else { Err("a `(` is never closed") }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn copy(&mut self, prefix: &str) -> bool {
        self.eat(prefix).then(|| self.out.push_str(prefix)).is_some()
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn until(&mut self, end: &str) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(taken)
    }

    fn next(&mut self) -> Outcome<char> {
        let c = self.rest.chars().next().ok_or("it ends inside a class or an escape")?;
        self.take(c.len_utf8());
        Ok(c)
    }

    fn literal(&mut self, c: char) {
        self.out.push_str(&regex::escape(c.encode_utf8(&mut [0; 4])));
    }

    fn repetition(&mut self) -> Outcome<Option<&'a str>> {
        if self.rest.starts_with(['*', '+', '?']) {
            return Ok(Some(self.take(1)));
        }
        let Some((counts, _)) = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'))
        else {
            return Ok(None);
        };
        let count = |text: &str| {
            let plain = text == "0" || text.starts_with(|c| matches!(c, '1'..='9'));
            (plain && text.bytes().all(|b| b.is_ascii_digit()))
                .then(|| text.parse().unwrap_or(u32::MAX))
        };
        let (min, max) = counts.split_once(',').unwrap_or((counts, ""));
        match (count(min), count(if max.is_empty() { min } else { max })) {
            (Some(min), Some(max)) if min > max || max > MOST_REPETITIONS => {
                Err("a repetition's counts must rise and be at most 1000")
            }
            (Some(_), Some(_)) => Ok(Some(self.take(counts.len() + 2))),
            _ => Ok(None),
        }
    }

    /// Translates what follows a `(`, and tells whether that leaves a group open.
    fn group(&mut self) -> Outcome<bool> {
        const UNSUPPORTED: &str = "look-around and this kind of group or flag are not supported";
        let name = if self.eat("?P<") || self.eat("?<") {
            let is_word = |name: &&str| {
                !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
            };
            Some(self.until(">").filter(is_word).ok_or(UNSUPPORTED)?.to_owned())
        } else if self.eat("?") {
            let flags = self.take(self.rest.find(|c| !"imsU-".contains(c)).ok_or(UNSUPPORTED)?);
            let end =
                Some(self.next()?).filter(|end| matches!(end, ':' | ')')).ok_or(UNSUPPORTED)?;
            if !flags.is_empty() || end == ':' {
                self.out.push_str(&format!("(?{flags}{end}"));
            }
            return Ok(end == ':');
        } else {
            None
        };
        self.groups.push(name);
        self.out.push('(');
        Ok(true)
    }

    fn atom(&mut self) -> Outcome {
        if self.eat(r"\Q") {
            let quoted = self.until(r"\E").unwrap_or_else(|| self.take(self.rest.len()));
            self.out.push_str(&regex::escape(quoted));
        } else if self.rest.starts_with(r"\b") || self.rest.starts_with(r"\B") {
            let boundary = self.take(2);
            self.out.push_str(&format!("(?-u:{boundary})"));
        } else if ![".", "^", "$", "|", r"\A", r"\z"].iter().any(|same| self.copy(same))
            && !self.class_escape()?
        {
            let c = self.character()?;
            self.literal(c);
        }
        Ok(())
    }

    fn class(&mut self) -> Outcome {
        self.out.push('[');
        self.copy("^");
        // A `]` that comes first is a member.
        loop {
            if !self.posix_class()? && !self.class_escape()? {
                let low = self.character()?;
                self.literal(low);
                if !self.rest.starts_with("-]") && self.copy("-") {
                    let high = Some(self.character()?).filter(|high| *high >= low);
                    self.literal(high.ok_or("a class has a range that runs backward")?);
                }
            }
            if self.copy("]") {
                return Ok(());
            }
        }
    }

    fn posix_class(&mut self) -> Outcome<bool> {
        let Some((name, _)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"))
        else {
            return Ok(false);
        };
        if !POSIX_CLASSES.split(' ').any(|known| known == name.strip_prefix('^').unwrap_or(name)) {
            return Err("there is no such named class");
        }
        let class = self.take(name.len() + 4);
        self.out.push_str(class);
        Ok(true)
    }

    /// Translates `\d`, `\pL` and their like, if one comes next.
    fn class_escape(&mut self) -> Outcome<bool> {
        let Some(letter) = self.rest.strip_prefix('\\').and_then(|rest| rest.chars().next()) else {
            return Ok(false);
        };
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9",
            'w' => "0-9A-Za-z_",
            's' => r"\t\n\f\r ",
            'p' => "",
            _ => return Ok(false),
        };
        self.take(2);
        let mut members = members.to_owned();
        if members.is_empty() {
            let name = if self.eat("{") {
                self.until("}").ok_or("a `\\p{` is never closed")?.to_owned()
            } else {
                self.next()?.to_string()
            };
            negated ^= name.starts_with('^');
            members = format!(r"\p{{{}}}", name.strip_prefix('^').unwrap_or(&name));
        }
        self.out.extend([if negated { "[^" } else { "[" }, &members, "]"]);
        Ok(true)
    }

    /// Reads one character, plain or escaped.
    fn character(&mut self) -> Outcome<char> {
        const UNKNOWN: &str = "back-references and this kind of escape are not supported";
        if !self.eat("\\") {
            return self.next();
        }
        let code = |digits: Option<&str>, radix| {
            let digits = digits.filter(|digits| digits.chars().all(|c| c.is_digit(radix)));
            digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, radix).ok()?))
        };
        let octal = self.rest.bytes().take(3).take_while(|b| matches!(b, b'0'..=b'7')).count();
        if octal > 1 || self.rest.starts_with('0') {
            return code(Some(self.take(octal)), 8).ok_or(UNKNOWN);
        }
        match self.next()? {
            'x' if self.eat("{") => code(self.until("}"), 16),
            'x' => code(self.rest.get(..2), 16).inspect(|_| _ = self.take(2)),
            c if c.is_ascii() && !c.is_ascii_alphanumeric() => Some(c),
            c => "a tnvfr".find(c).map(|index| char::from(7 + index as u8)),
        }
        .ok_or(UNKNOWN)
    }
}
