//! The requests that change something: code actions, formatting and installing.

use std::path::Path;

use lsp_server::RequestId;
use serde_json::{Value, json};
use similar::{DiffTag, TextDiff};
use subsoil_analysis::{Memory, Workspace};
use subsoil_ide::Document;
use subsoil_installer::Progress;
use subsoil_installer::codes::MODULE_NOT_INSTALLED;
use subsoil_lint::Supplier;
use subsoil_lint::codes::UNCHECKED;
use subsoil_lint::fix::{Round, fix_all};
use subsoil_syntax::{Diagnostic, Edit, Fix, SourceFile, format};
use url::Url;

use super::jobs::Finished;
use super::roots::{Setup, repositories_around};
use super::text::{Range, parameter, path_of};
use super::{Answer, Refusal, Server, ask, notify};
use crate::commands::check::supply::{Effort, Remote, Supply, registries};
use crate::project::Context;

pub const FIX_ALL: &str = "source.fixAll.subsoil";
pub const INSTALL: &str = "subsoil.install";
const QUICK_FIX: &str = "quickfix";

impl Server {
    pub(super) fn formatting(&self, params: &Value) -> Answer {
        self.about(params, |document| {
            let edits = formatting(document)
                .map(|edits| edits.iter().map(|edit| self.text_edit(edit)).collect::<Value>());
            Ok(edits.into())
        })
    }

    pub(super) fn code_actions(&mut self, params: &Value) -> Answer {
        let range: Range = parameter(params, "range")?;
        let only: Option<Vec<&str>> = parameter(&params["context"], "only")?;
        let is_named = |kind: &str| {
            let covers = |wanted: &&str| {
                kind.strip_prefix(*wanted)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            only.as_ref().map(|only| only.iter().any(covers))
        };
        let Some(path) = path_of(&params["textDocument"]["uri"]) else { return Ok(Value::Null) };
        self.settle(&path, false);
        let here = Vec::from_iter(self.findings.of(&path).iter().filter(|found| {
            let at = found.span.map(|span| self.range(span)).unwrap_or_default();
            at.start <= range.end && range.start <= at.end
        }));
        self.about(params, |document| {
            let mut actions = Vec::new();
            if is_named(QUICK_FIX) != Some(false) {
                actions.extend(here.iter().filter_map(|found| self.quick_fix(document, found)));
                let more = document.actions(self.offset(document, range.start));
                actions
                    .extend(more.iter().map(|fix| self.action(QUICK_FIX, &fix.title, &fix.edits)));
            }
            // Working it out takes several checks, which a moving cursor must not cause.
            let is_safe = |found: &&Diagnostic| found.fix.as_ref().is_some_and(|fix| fix.safe);
            if is_named(FIX_ALL).unwrap_or_else(|| here.iter().any(is_safe)) {
                let edits = self.fix_all(document).filter(|edits| !edits.is_empty());
                actions
                    .extend(edits.map(|edits| self.action(FIX_ALL, "Make all safe fixes", &edits)));
            }
            Ok(actions.into())
        })
    }

    fn action(&self, kind: &str, title: &str, edits: &[Edit]) -> Value {
        json!({ "kind": kind, "title": title, "edit": self.workspace_edit(edits) })
    }

    fn quick_fix(&self, document: Document, found: &Diagnostic) -> Option<Value> {
        let mut action = match &found.fix {
            // A fix without edits stands for formatting the file.
            Some(Fix { title, edits, .. }) if edits.is_empty() => {
                self.action(QUICK_FIX, title, &formatting(document)?)
            }
            Some(Fix { title, edits, .. }) => self.action(QUICK_FIX, title, edits),
            None if [MODULE_NOT_INSTALLED, UNCHECKED].contains(&found.code) => {
                let title = "Install the missing modules and provider schemas";
                let file = String::from(Url::from_file_path(document.file.source.path()).ok()?);
                let command = json!({ "title": title, "command": INSTALL, "arguments": [file] });
                json!({ "kind": QUICK_FIX, "title": title, "command": command })
            }
            None => return None,
        };
        action["diagnostics"] = json!([self.diagnostic(found)]);
        action["isPreferred"] = found.fix.as_ref().is_some_and(|fix| fix.safe).into();
        Some(action)
    }

    /// What `check -fix` would do to this file.
    fn fix_all(&self, document: Document) -> Option<Vec<Edit>> {
        let (source, dir) = (&document.file.source, &document.tree.root().dir);
        let path = source.path();
        let project = || {
            let dirs =
                self.modules.files().filter_map(|(_, path)| path.parent().map(Path::to_owned));
            dirs.chain(repositories_around(&self.folders)).collect()
        };
        let round = |files| {
            let context =
                Context { workspace: Workspace::new(files), global: self.context.global.clone() };
            let supplier = self.supplier(&context, dir);
            let check = self.check(&supplier, dir);
            let checked = check.module(dir, self.modules.is_called(dir), &mut Memory::default());
            let diagnostics = [checked.validated, checked.linted, check.format(path)].concat();
            Round { workspace: context.workspace, diagnostics }
        };
        let mut fixed =
            fix_all(&self.context.workspace.files, |other| other == path, project, round);
        differences(source, fixed.changes.remove(path)?.new)
    }

    /// Fetches into the cache what `check` would for the module of the file that is named.
    pub(super) fn execute_command(&self, id: &RequestId, params: &Value) -> Answer {
        if params["command"] != INSTALL {
            return Err(Refusal::invalid("command"));
        }
        let dir = path_of(&params["arguments"][0]).and_then(|path| self.owner(&path));
        let dir = dir.ok_or_else(|| Refusal::invalid("arguments"))?;
        let dir = self.modules.caller(&dir).map_or(dir, |caller| caller.dir);
        let token = match &params["workDoneToken"] {
            Value::Null if self.client.progress => {
                let token = json!(format!("install-{id}"));
                ask("window/workDoneProgress/create", json!({ "token": token }));
                token
            }
            token => token.clone(),
        };
        let workspace = Workspace::new(self.overlay.clone());
        let (context, setup) =
            (Context { workspace, global: self.context.global.clone() }, self.roots.setup);
        self.start(id, move || {
            let tell = |value: Value| {
                if !token.is_null() {
                    notify("$/progress", json!({ "token": token, "value": value }));
                }
            };
            tell(json!({ "kind": "begin", "title": "Installing" }));
            let failures = install(&context, setup, &dir, &|progress| {
                if let Progress::Began(address) = progress {
                    tell(json!({ "kind": "report", "message": address }));
                }
            });
            tell(json!({ "kind": "end" }));
            Finished::Installation(failures.unwrap_or_else(|failures| failures))
        });
        Ok(Value::Null)
    }
}

/// Gives what went wrong.
fn install(
    context: &Context,
    setup: &Setup,
    dir: &Path,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
    let online = registries(context, false);
    let remote = Remote::new(&setup.cache, &online, progress, &setup.flags, Effort::Fetch);
    let remote = remote.map_err(|failure| vec![failure])?;
    let supply = Supply::new(context, &remote, &[]);
    let loaded = supply.load(dir, &supply.settings(dir)?)?;
    Ok([loaded.tree.diagnostics(), loaded.failures].concat())
}

/// `None` for a file that cannot be formatted.
fn formatting(Document { file, .. }: Document) -> Option<Vec<Edit>> {
    if file.body.json || !file.diagnostics.is_empty() {
        return None;
    }
    differences(&file.source, format::format(&file.source, &file.body))
}

/// Edits of whole lines, so that the editor keeps its marks and its cursor in the others.
fn differences(old: &SourceFile, new: Vec<u8>) -> Option<Vec<Edit>> {
    let new = String::from_utf8(new).ok()?;
    let [before, after] = [old.text(), &new].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let offset =
        |line: usize| old.line_starts().get(line).map_or(old.text().len(), |&at| at as usize);
    let diff = TextDiff::configure()
        .timeout(std::time::Duration::from_secs(1))
        .diff_slices(&before, &after);
    let changes =
        diff.ops().iter().map(|op| op.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let edit = |(_, from, to): (_, std::ops::Range<usize>, std::ops::Range<usize>)| Edit {
        span: old.span(offset(from.start)..offset(from.end)),
        replacement: after[to].concat(),
    };
    Some(changes.map(edit).collect())
}
