//! `subsoil fmt`

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rayon::prelude::*;
use subsoil_config::codes::UNREADABLE;
use subsoil_config::settings::unreadable;
use subsoil_config::{FileKind, files};
use subsoil_syntax::Diagnostic;

use crate::arguments::Switch;
use crate::project::Context;
use crate::report::Stream;
use crate::rewrite;

/// The peers' exit statuses.
const FAILED: u8 = 2;
const UNFORMATTED: u8 = 3;

#[derive(clap::Args)]
pub struct Flags {
    /// Files or directories, or `-` for standard input
    #[arg(default_value = ".")]
    targets: Vec<PathBuf>,

    /// Write nothing, and exit with 3 if a file is not formatted
    #[arg(long, switch = false)]
    check: bool,

    /// Show the changes
    #[arg(long, switch = false)]
    diff: bool,

    /// Also format subdirectories
    #[arg(long, switch = false)]
    recursive: bool,

    /// Name the files that change
    #[arg(long, switch = true)]
    list: bool,

    /// Write the changes
    #[arg(long, switch = true)]
    write: bool,
}

/// What became of one file.
struct Formatted {
    changed: bool,
    output: Vec<u8>,
}

type Outcome = Result<Formatted, Vec<Diagnostic>>;

pub fn run(context: &Context, flags: &Flags) -> ExitCode {
    let formatter = Formatter { context, flags };
    let (mut output, mut failures, mut changed) = (Vec::new(), Vec::new(), false);
    for outcome in flags.targets.iter().flat_map(|target| formatter.target(target)) {
        match outcome {
            Ok(file) => {
                changed |= file.changed;
                output.extend(file.output);
            }
            Err(diagnostics) => failures.extend(diagnostics),
        }
    }
    Stream::Stdout.write(output);
    context.report(&failures);
    match (failures.is_empty(), flags.check && changed) {
        (false, _) => FAILED.into(),
        (true, true) => UNFORMATTED.into(),
        (true, false) => ExitCode::SUCCESS,
    }
}

struct Formatter<'a> {
    context: &'a Context,
    flags: &'a Flags,
}

impl Formatter<'_> {
    fn target(&self, target: &Path) -> Vec<Outcome> {
        if target == "-" {
            return vec![self.standard_input()];
        }
        let path = &self.context.shortened(target);
        match self.context.workspace.files.is_dir(path) {
            Ok(true) => self.directory(path),
            Ok(false) if FileKind::is_formatted(&path.to_string_lossy()) => vec![self.file(path)],
            Ok(false) => {
                let summary = format!("Cannot format `{}`", path.display());
                let help = "Only configuration, variable and test files in native syntax are \
                    formatted. For another file, use standard input: `subsoil fmt - < FILE`.";
                vec![Err(vec![Diagnostic::error(UNREADABLE, summary).with_help(help)])]
            }
            Err(error) => vec![Err(vec![unreadable(path, &error)])],
        }
    }

    fn directory(&self, dir: &Path) -> Vec<Outcome> {
        let entries = match self.context.workspace.files.list(dir) {
            Ok(entries) => entries,
            Err(error) => return vec![Err(vec![unreadable(dir, &error)])],
        };
        let visible = entries.par_iter().filter(|entry| !entry.name.starts_with('.'));
        let outcomes = visible.flat_map_iter(|entry| {
            let path = || files::join(dir, &entry.name);
            match entry.is_dir {
                true if self.flags.recursive && !path().is_symlink() => self.directory(&path()),
                false if FileKind::is_formatted(&entry.name) => vec![self.file(&path())],
                _ => Vec::new(),
            }
        });
        outcomes.collect()
    }

    fn file(&self, path: &Path) -> Outcome {
        let bytes = self.context.workspace.files.read(path);
        let bytes = bytes.map_err(|error| vec![unreadable(path, &error)])?;
        self.format(path, bytes, self.flags.list, self.flags.write && !self.flags.check)
    }

    fn standard_input(&self) -> Outcome {
        let (path, mut bytes) = (Path::new("<stdin>"), Vec::new());
        let read = std::io::stdin().take(files::MAX_FILE_SIZE + 1).read_to_end(&mut bytes);
        read.and_then(|size| files::check_size(size as u64))
            .map_err(|error| vec![unreadable(path, &error)])?;
        self.format(path, bytes, false, false)
    }

    fn format(&self, path: &Path, bytes: Vec<u8>, list: bool, write: bool) -> Outcome {
        let file = self.context.workspace.sources.add(path, bytes);
        let parsed = subsoil_syntax::parse(&file);
        if !parsed.diagnostics.is_empty() {
            return Err(parsed.diagnostics);
        }
        let canonical = subsoil_syntax::format::format(&file, &parsed.tree);
        let changed = canonical != file.bytes();
        if changed && write {
            rewrite::replace(path, &canonical).map_err(|failure| vec![failure])?;
        }
        let mut output = Vec::new();
        if changed && list {
            output.extend(format!("{}\n", path.display()).bytes());
        }
        if changed && self.flags.diff {
            output.extend(rewrite::diff(path, file.bytes(), &canonical).bytes());
        }
        if !(list || write || self.flags.diff || self.flags.check) {
            output = canonical;
            output.extend((output.last() != Some(&b'\n')).then_some(b'\n'));
        }
        Ok(Formatted { changed, output })
    }
}
