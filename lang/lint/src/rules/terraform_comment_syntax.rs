use subsoil_syntax::{Diagnostic, Fix, Span};

use crate::lint::Lint;
use crate::rule::rule;

rule! {
    /// A comment starts with `//`, where the convention is `#`.
    ///
    /// ```hcl
    /// // The region to deploy to
    /// ```
    ///
    /// The fix writes:
    ///
    /// ```hcl
    /// # The region to deploy to
    /// ```
    "terraform_comment_syntax", Warning, All, Plain(check)
}

fn check(lint: &Lint, found: &mut Vec<Diagnostic>) {
    for file in &lint.module.files {
        for &comment in file.comments.iter().filter(|at| file.source.slice(**at).starts_with("//"))
        {
            let fix =
                Fix::safe("Start it with `#`", Span { end: comment.start + 2, ..comment }, "#");
            found.push(
                RULE.finding(comment, "This comment starts with `//`, not `#`").with_fix(fix),
            );
        }
    }
}
