//! Runs `get` or `init` on the working directory, or on every root under it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::json;
use subsoil_config::settings::Settings;
use subsoil_installer::cache::Cache;
use subsoil_installer::providers::LOCK_FILE;
use subsoil_installer::{
    MODULE_LOCK_FILE, Mode, Progress, Resolver, SharedResolver, Update, codes, data_dir, parallel,
};
use subsoil_lint::{is_plainly_root, local_calls};
use subsoil_registry::Registry;
use subsoil_syntax::{Diagnostic, Severity};

use super::get::{ModuleFlags, cache};
use crate::discovery::{Discovered, Ignored};
use crate::progress::Transfers;
use crate::project::{Context, Failure};
use crate::report::{Stream, Validation, count};

/// One root, and what it shares with the others.
pub struct Root<'a, 'r> {
    pub dir: &'a Path,
    pub settings: &'a Settings,
    pub mode: &'a Mode,
    pub cache: &'a Cache,
    pub registry: &'a Registry,
    pub resolver: &'a SharedResolver<'r>,
    pub report: &'a (dyn Fn(Progress) + Sync),
}

/// What a root has to say. It is held back, so that roots speak in order.
#[derive(Default)]
pub struct Transcript {
    pub lines: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Does `work` for each root at once. One that fails does not stop the others.
pub fn install_each(
    context: &Context,
    flags: &ModuleFlags,
    update: bool,
    work: impl Fn(&Root, &mut Transcript) -> Result<(), Failure> + Sync,
) -> ExitCode {
    let transcripts = transcripts(context, flags, update, work).unwrap_or_else(|failure| {
        vec![(".".into(), Transcript { lines: Vec::new(), diagnostics: failure.0 })]
    });
    let mut failed = Vec::new();
    for (dir, Transcript { lines, diagnostics }) in &transcripts {
        let prefix = if flags.recursive { format!("{}: ", dir.display()) } else { String::new() };
        let lines = lines.iter().map(|line| format!("{prefix}{line}"));
        show(context, flags, lines, diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            failed.push(dir.display().to_string());
        }
    }
    if flags.recursive {
        let (all, names) = (count(transcripts.len(), "root"), failed.join(", "));
        let total = match failed.len() {
            0 => format!("Installed {all}."),
            some => format!("Failed in {some} of {all}: {names}."),
        };
        show(context, flags, [total].into_iter(), &[]);
    }
    if failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn transcripts(
    context: &Context,
    flags: &ModuleFlags,
    update: bool,
    work: impl Fn(&Root, &mut Transcript) -> Result<(), Failure> + Sync,
) -> Result<Vec<(PathBuf, Transcript)>, Failure> {
    let (mode, cache, transfers) = (&flags.mode(update)?, &cache()?, Transfers::default());
    for redirect in &mode.source_map {
        Stream::Stderr.write(format!("The source map redirects {redirect}.\n"));
    }
    let report = &|progress: Progress| transfers.show(progress);
    let dirs = if flags.recursive { discover(context)? } else { vec![".".into()] };
    let (mut pending, mut done) = (Vec::new(), Vec::new());
    for dir in dirs {
        match context.settings(&dir) {
            Ok(settings) => pending.push((dir, settings)),
            Err(Failure(diagnostics)) => {
                done.push((dir, Transcript { lines: Vec::new(), diagnostics }))
            }
        }
    }
    // The dialect chooses the default registry.
    while let Some(dialect) = pending.first().map(|(_, settings)| settings.dialect) {
        let alike = Vec::from_iter(pending.extract_if(.., |(_, other)| other.dialect == dialect));
        let registry = context.registry(&alike[0].1);
        let registry = &if flags.offline { registry.offline() } else { registry };
        let resolver = Resolver::new(cache, registry, mode.update != Update::Nothing, report);
        let resolver = &SharedResolver::new(resolver, cache);
        done.extend(parallel::map(&alike, |(dir, settings)| {
            let root = Root { dir, settings, mode, cache, registry, resolver, report };
            let mut transcript = Transcript::default();
            if let Err(failure) = work(&root, &mut transcript) {
                transcript.diagnostics.extend(failure.0);
            }
            (dir.clone(), transcript)
        }));
    }
    done.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(done)
}

fn discover(context: &Context) -> Result<Vec<PathBuf>, Failure> {
    if data_dir().is_absolute() || data_dir().starts_with("..") {
        let summary = "With -recursive, TF_DATA_DIR must name a directory inside each root";
        return Err(Diagnostic::error(codes::INSTALL_FAILED, summary).into());
    }
    let found = Discovered::under(&[".".into()], Ignored::Skip);
    if found.failures.is_empty() { Ok(among(context, &found)) } else { Err(found.failures.into()) }
}

/// The modules that nothing calls, and those that show in another way that they are roots.
pub fn among(context: &Context, found: &Discovered) -> Vec<PathBuf> {
    let mut dirs = found.modules();
    let installed = data_dir().join("modules");
    dirs.retain(|dir| !dir.ancestors().any(|above| above.ends_with(&installed)));
    let workspace = &context.workspace;
    let modules = parallel::map(&dirs, |dir| workspace.module(dir, context.global.dialect).ok());
    let calls = modules.iter().flatten().flat_map(|module| local_calls(module));
    let called: HashSet<_> = calls.filter_map(|(dir, _)| dir.canonicalize().ok()).collect();
    let roots = dirs.into_iter().zip(&modules).filter(|(dir, module)| {
        let is_library =
            dir.parent().is_some_and(|above| above.iter().any(|name| name == "modules"))
                || dir.canonicalize().is_ok_and(|real| called.contains(&real));
        !is_library
            || module.as_deref().is_some_and(is_plainly_root)
            || [LOCK_FILE, MODULE_LOCK_FILE].iter().any(|name| dir.join(name).exists())
    });
    roots.map(|(dir, _)| dir).collect()
}

/// With `-json`, each is a line of the peers' machine-readable log.
fn show(
    context: &Context,
    flags: &ModuleFlags,
    lines: impl Iterator<Item = String>,
    diagnostics: &[Diagnostic],
) {
    if !flags.json {
        Stream::Stdout.write(String::from_iter(lines.map(|line| line + "\n")));
        return context.report(diagnostics);
    }
    let entry = |level: &str, kind: &str, message: String| {
        let now = jiff::Timestamp::now().to_string();
        json!({"@level": level, "@message": message, "@module": "subsoil.ui", "@timestamp": now, "type": kind})
    };
    let details = &json!(Validation::new(&context.workspace.sources, diagnostics))["diagnostics"];
    let findings = diagnostics.iter().enumerate().map(|(index, diagnostic)| {
        let is_error = diagnostic.severity == Severity::Error;
        let (level, word) = if is_error { ("error", "Error") } else { ("warn", "Warning") };
        let summary = details[index]["summary"].as_str().unwrap_or_default();
        let mut entry = entry(level, "diagnostic", format!("{word}: {summary}"));
        entry["diagnostic"] = details[index].clone();
        entry
    });
    let entries = lines.map(|line| entry("info", "log", line)).chain(findings);
    Stream::Stdout.write(String::from_iter(entries.map(|entry| format!("{entry}\n"))));
}
