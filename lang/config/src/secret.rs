//! Finds the credentials that URLs carry, in any text, so that they are never shown or stored.

use std::{borrow::Cow, ops::Range};

/// `text` with `***` in place of each secret.
pub fn redact(text: &str) -> Cow<'_, str> {
    let mut redacted = Cow::Borrowed(text);
    for range in find(text).into_iter().rev() {
        redacted.to_mut().replace_range(range, "***");
    }
    redacted
}

/// The byte ranges of the secrets in `text`: in order, disjoint, and each within one line.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let users = text.match_indices("://").filter_map(|(at, _)| user_secret(text, at));
    let values = text.match_indices(['?', '&']).filter_map(|(at, _)| query_secret(text, at + 1));
    let mut found: Vec<_> = users
        .chain(values)
        .filter(|range| !range.is_empty() && !is_interpolation(&text[range.clone()]))
        .collect();
    found.sort_by_key(|range| range.start);
    found.dedup_by(|next, previous| {
        let overlaps = next.start <= previous.end;
        if overlaps {
            previous.end = previous.end.max(next.end);
        }
        overlaps
    });
    found
}

/// The secret part of `USER[:PASSWORD]@` in the URL whose `://` is at `separator`.
fn user_secret(text: &str, separator: usize) -> Option<Range<usize>> {
    let start = separator + "://".len();
    let url = until(&text[start..], ends_url);
    let authority = until(url, |c| matches!(c, '/' | '?' | '#'));
    let end = authority.rfind('@').or_else(|| {
        // A password with an unescaped slash: what follows the colon is not a port.
        let (_, port) = authority.rsplit_once(':')?;
        url.find('@').filter(|_| port.parse::<u16>().is_err() && !port.ends_with(']'))
    })?;
    match url[..end].split_once(':') {
        // Hosting services take a token as the user, with one of these as a filler.
        Some((user, "" | "x-oauth-basic")) => Some(start..start + user.len()),
        Some((user, _)) => Some(start + user.len() + 1..start + end),
        None if text[..separator].ends_with("ssh") => None,
        None => Some(start..start + end),
    }
}

/// The value of the query parameter that begins at `start`, if its name suggests a credential.
fn query_secret(text: &str, start: usize) -> Option<Range<usize>> {
    const WORDS: [&str; 6] = ["token", "secret", "signature", "passw", "credential", "accesskey"];
    const NAMES: [&str; 8] = ["sshkey", "sig", "key", "apikey", "auth", "jwt", "hmac", "code"];
    let name = until(&text[start..], |c| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let value = until(text[start + name.len()..].strip_prefix('=')?, |c| c == '&' || ends_url(c));
    let folded = name.to_ascii_lowercase().replace(['-', '_'], "");
    let secret = NAMES.contains(&&*folded) || WORDS.iter().any(|word| folded.contains(word));
    let start = start + name.len() + 1;
    secret.then_some(start..start + value.len())
}

/// Source code such as `${var.token}` names a secret without holding it.
fn is_interpolation(text: &str) -> bool {
    text.starts_with("${")
}

fn ends_url(c: char) -> bool {
    c.is_whitespace() || matches!(c, '"' | '\'' | '`' | '<' | '>')
}

fn until(text: &str, stop: impl Fn(char) -> bool) -> &str {
    text.find(stop).map_or(text, |end| &text[..end])
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn secrets_are_masked() {
        for (text, expected) in [
            ("git::https://ci:pw@h.test/r.git?ref=v1", "git::https://ci:***@h.test/r.git?ref=v1"),
            ("https://ci:p@w@h.test/r", "https://ci:***@h.test/r"),
            ("https://ci:p/w@h.test/r", "https://ci:***@h.test/r"),
            ("https://tok@h.test/r", "https://***@h.test/r"),
            ("https://tok:x-oauth-basic@h.test", "https://***:x-oauth-basic@h.test"),
            ("git@h.test:r?ref=v1&sshkey=YQ==", "git@h.test:r?ref=v1&sshkey=***"),
            ("'/a.zip?X-Amz-Signature=é&x=1' failed", "'/a.zip?X-Amz-Signature=***&x=1' failed"),
            ("s3::h/b?aws_access_key_id=A&sig=b?token=c", "s3::h/b?aws_access_key_id=***&sig=***"),
        ] {
            assert_eq!(redact(text), expected);
        }
    }

    #[test]
    fn other_text_is_kept() {
        for text in [
            "git::ssh://git@h.test/r.git?ref=main&depth=1",
            "https://h.test:8443/@scope/a.zip?checksum=sha256:00",
            "source = \"https://ci:${var.token}@h.test/r\"",
            "a ? key : b && token == c",
            "see https://h.test and write to a@h.test",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
