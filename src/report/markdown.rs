//! Markdown in which the user's text stays text.

use super::plain;

/// Prose that fits in a table's cell.
pub fn text(prose: &str) -> String {
    let mut escaped = String::new();
    for character in plain(&prose.trim().replace("\r\n", "\n").replace('\t', " ")).chars() {
        match character {
            '\n' => escaped.push_str("<br>"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A code span that fits in a table's cell. Empty text gives an empty cell.
pub fn code(source: &str) -> String {
    let source = plain(source).replace('\n', " ").replace('|', "\\|");
    let (fence, padding) = (fence(&source, 1), if source.contains('`') { " " } else { "" });
    if source.is_empty() { source } else { format!("{fence}{padding}{source}{padding}{fence}") }
}

pub fn block(language: &str, source: &str) -> String {
    let fence = fence(source, 3);
    format!("{fence}{language}\n{}{fence}\n\n", plain(source))
}

/// More backticks than `source` has in a row.
fn fence(source: &str, least: usize) -> String {
    let longest = source.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

/// A heading and a table of cells that are Markdown already. Nothing if there are no rows.
pub fn section<const N: usize>(
    heading: &str,
    columns: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows = String::from_iter(rows.into_iter().map(|row| format!("| {} |\n", row.join(" | "))));
    if rows.is_empty() {
        return rows;
    }
    format!("{heading}\n\n| {} |\n|{}\n{rows}\n", columns.join(" | "), " --- |".repeat(N))
}
