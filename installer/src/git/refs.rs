//! What the name in a `ref` stands for, by the peers' rules.

use std::collections::HashMap;

use git2::Oid;

use super::transport::Transport;
use super::{Revision, Want};
use crate::codes;
use crate::failure::{Failure, Result, alternatives};

/// The commits that a remote's refs point at.
pub(super) struct Refs {
    repository: String,
    commits: HashMap<String, Oid>,
}

impl Refs {
    /// Asks the remote, unless every revision is a commit id.
    pub fn list(transport: &Transport, revisions: &[&Revision]) -> Result<Self> {
        let mut refs = Self { repository: transport.shown(), commits: HashMap::new() };
        let names: Vec<_> = revisions
            .iter()
            .filter_map(|revision| match revision {
                Revision::Named { name, .. } => Some(name.as_str()),
                Revision::Commit(_) => None,
            })
            .collect();
        if names.is_empty() {
            return Ok(refs);
        }
        // Pull requests can outnumber branches and tags a thousandfold.
        let unusual = |name: &&str| {
            let usual = name.starts_with("refs/tags/") || name.starts_with("refs/heads/");
            matches!(*name, "HEAD" | "origin/HEAD") || name.starts_with("refs/") && !usual
        };
        for line in transport.list_refs(names.iter().any(unusual))?.lines() {
            // An annotated tag is followed by `NAME^{}`, with the commit that it points at.
            if let Some((commit, name)) = line.split_once('\t')
                && let Ok(commit) = commit.parse()
            {
                refs.commits.insert(name.trim_end_matches("^{}").to_owned(), commit);
            }
        }
        Ok(refs)
    }

    pub fn resolve(&self, revision: &Revision) -> Result<Want> {
        let (name, prefer_branch) = match revision {
            Revision::Commit(commit) => return Ok(Want::Commit(*commit)),
            Revision::Named { name, prefer_branch } => (name, *prefer_branch),
        };
        let (first, second) = if prefer_branch { ("heads", "tags") } else { ("tags", "heads") };
        let local = name.strip_prefix("origin/").unwrap_or(name);
        let candidates = [
            format!("refs/{first}/{name}"),
            format!("refs/{second}/{name}"),
            format!("refs/heads/{local}"),
            format!("refs/{name}"),
            local.to_owned(),
        ];
        if let Some(commit) = candidates.iter().find_map(|name| self.commits.get(name)) {
            return Ok(Want::Commit(*commit));
        }
        // What `git describe` prints ends in `-g` and a short id.
        let digits = name.rsplit("-g").next().unwrap_or(name);
        let short_id = digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
        let want = Want::Expression(name.clone());
        if short_id || name.contains(['~', '^']) { Ok(want) } else { Err(self.not_found(&want)) }
    }

    pub fn not_found(&self, want: &Want) -> Failure {
        let (what, help) = match want {
            Want::Commit(commit) => (
                format!("commit {commit}"),
                "Check that the commit was pushed, and to this repository.".to_owned(),
            ),
            Want::Expression(name) if name == "HEAD" => ("default branch".into(), self.offer(name)),
            Want::Expression(name) => {
                (format!("tag, branch or commit \"{name}\""), self.offer(name))
            }
        };
        let detail = format!("{} has no {what}.", self.repository);
        Failure::new(codes::MODULE_NOT_FOUND, "No such git ref", detail).with_help(help)
    }

    fn offer(&self, wanted: &str) -> String {
        let short = self.commits.keys().filter_map(|name| {
            name.strip_prefix("refs/tags/").or_else(|| name.strip_prefix("refs/heads/"))
        });
        let mut names: Vec<_> = short.collect();
        // Newest versions first, then the other names.
        names.sort_by_cached_key(|name| {
            (std::cmp::Reverse(name.parse::<subsoil_config::Version>().ok()), *name)
        });
        alternatives(wanted, "tags and branches", &names)
    }
}
