//! `subsoil outdated`

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Serialize;
use subsoil_analysis::{Packages, RemoteCall, Tree};
use subsoil_config::Version;
use subsoil_installer::outdated::{InUse, Question, Standing, survey};
use subsoil_installer::{MODULE_LOCK_FILE, codes};
use subsoil_syntax::{Diagnostic, Edit};

use super::roots;
use crate::discovery::{Discovered, Ignored};
use crate::project::{Context, Failure, TreeFlags};
use crate::report::{self, Stream, Validation, plain};
use crate::rewrite;

#[derive(clap::Args)]
pub struct Flags {
    /// Directories to search for modules
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,

    /// Put the newest versions into the calls
    #[arg(long)]
    write: bool,

    /// Print every versioned call as JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    tree: TreeFlags,
}

#[derive(Serialize)]
struct Row {
    file: PathBuf,
    line: usize,
    module: String,
    source: String,
    constraint: Option<String>,
    current: Option<String>,
    allowed: Option<String>,
    newest: String,
    outdated: bool,
    written: bool,
    #[serde(skip)]
    is_held: bool,
    #[serde(skip)]
    edit: Option<Edit>,
}

#[derive(Serialize)]
struct Report<'a> {
    modules: &'a [Row],
    #[serde(flatten)]
    validation: Validation,
}

pub fn run(context: &Context, flags: &Flags) -> Result<ExitCode, Failure> {
    let (mut rows, mut failures) = ask(context, flags)?;
    if flags.write {
        failures.extend(write(context, &mut rows));
    }
    if flags.json {
        let validation = Validation::new(&context.workspace.sources, &failures);
        Stream::Stdout.write_json(&Report { modules: &rows, validation });
    } else {
        context.report(&failures);
        Stream::Stdout.write(text(&rows, flags.write));
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Notes the remote calls of a root, and follows none of them.
#[derive(Default)]
struct Calls(Vec<RemoteCall>);

impl Packages for Calls {
    fn locate(&mut self, calls: &[RemoteCall]) -> Vec<Result<PathBuf, Diagnostic>> {
        self.0.extend_from_slice(calls);
        vec![Err(Diagnostic::error(codes::MODULE_NOT_INSTALLED, "Not followed")); calls.len()]
    }

    /// So a root with a mistake gives no calls, and none of its files is rewritten.
    fn transfers(&self) -> bool {
        true
    }
}

fn ask(context: &Context, flags: &Flags) -> Result<(Vec<Row>, Vec<Diagnostic>), Failure> {
    let (workspace, sources) = (&context.workspace, &context.workspace.sources);
    let paths = Vec::from_iter(flags.paths.iter().map(|path| context.shortened(path)));
    let discovered = Discovered::under(&paths, Ignored::Skip);
    let (mut failures, mut registries, mut found) =
        (discovered.failures.clone(), HashMap::new(), BTreeMap::new());
    // A module that no root reaches stands alone.
    let mut reached = HashSet::new();
    for root in roots::among(context, &discovered).into_iter().chain(discovered.modules()) {
        if reached.contains(&root) && !root.join(MODULE_LOCK_FILE).exists() {
            continue;
        }
        let (settings, mut calls) = (context.settings(&root)?, Calls::default());
        let options = context.tree_options(&root, &settings, &flags.tree)?;
        let tree = Tree::load(workspace, &root, options, &mut calls)?;
        reached.extend(tree.modules().map(|module| module.dir.clone()));
        let mistakes = tree.diagnostics();
        for mistake in mistakes.into_iter().filter(|it| it.code != codes::MODULE_NOT_INSTALLED) {
            if !failures.contains(&mistake) {
                failures.push(mistake);
            }
        }
        registries.entry(settings.dialect).or_insert_with(|| context.registry(&settings));
        let in_use = InUse::read(&root, sources)?;
        for call in calls.0 {
            let (file, version) = (sources.get(call.span.file), in_use.version(&call));
            let place = (file.path().to_owned(), call.span.start);
            if discovered.files.contains(&place.0) {
                // Of several roots that share a call, the one that is furthest behind counts.
                let (.., oldest): &mut (_, _, Option<Version>) =
                    found.entry(place).or_insert((settings.dialect, call, None));
                *oldest = oldest.take().into_iter().chain(version).min();
            }
        }
    }
    let questions = Vec::from_iter(found.values().map(|(dialect, call, current)| Question {
        registry: &registries[dialect],
        call,
        current: current.clone(),
    }));
    let mut rows = Vec::new();
    for (((file, _), (_, call, _)), answer) in found.iter().zip(survey(sources, &questions)) {
        match answer {
            Ok(standing) => rows.extend(standing.map(|it| Row::new(context, file, call, it))),
            Err(failure) => failures.push(failure),
        }
    }
    Ok((rows, failures))
}

impl Row {
    fn new(context: &Context, file: &Path, call: &RemoteCall, standing: Standing) -> Self {
        let Standing { current, allowed, newest, is_outdated, is_held, edit } = standing;
        let source = call.source.to_string();
        Self {
            file: file.to_owned(),
            line: context.workspace.sources.get(call.span.file).position(call.span.start).line,
            module: call.key.rsplit('.').next().unwrap_or_default().to_owned(),
            source: plain(source.split('?').next().unwrap_or_default()),
            constraint: call.version.as_ref().map(ToString::to_string),
            current,
            allowed,
            newest,
            outdated: is_outdated,
            written: false,
            is_held,
            edit,
        }
    }
}

/// Makes the edits, and reports the files that could not be written.
fn write(context: &Context, rows: &mut [Row]) -> Vec<Diagnostic> {
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        if let Some(edit) = &row.edit {
            by_file.entry(edit.span.file).or_default().push(row);
        }
    }
    let rewrite = |(file, mut rows): (_, Vec<&mut Row>)| {
        let file = context.workspace.sources.get(file);
        let edited = file.edited(rows.iter().flat_map(|row| &row.edit));
        let outcome = rewrite::replace(file.path(), edited.bytes());
        rows.iter_mut().for_each(|row| row.written = outcome.is_ok());
        outcome.err()
    };
    by_file.into_iter().filter_map(rewrite).collect()
}

fn text(rows: &[Row], write: bool) -> String {
    let behind = Vec::from_iter(rows.iter().filter(|row| row.outdated));
    let all = report::count(rows.len(), "versioned call");
    if behind.is_empty() {
        return format!("No newer versions for {all}.\n");
    }
    let cells = behind.iter().map(|row| {
        let version = |version: &Option<String>| version.clone().unwrap_or("-".into());
        let place = format!("{}:{}", row.file.display(), row.line);
        let (current, allowed) = (version(&row.current), version(&row.allowed));
        [place, row.module.clone(), current, allowed, row.newest.clone(), row.source.clone()]
    });
    let mut text =
        report::table(["CALL", "MODULE", "CURRENT", "ALLOWED", "NEWEST", "SOURCE"], cells);
    text += &format!("Newer versions for {} of {all}.\n", behind.len());
    if write {
        for row in behind.iter().filter(|row| row.is_held && row.edit.is_none()) {
            let file = row.file.display();
            text +=
                &format!("Left {file}:{}, whose version is a range or is computed.\n", row.line);
        }
        let written = report::count(behind.iter().filter(|row| row.written).count(), "call");
        text +=
            &format!("Updated {written}. `subsoil init -upgrade` installs the newer versions.\n");
    }
    text
}
