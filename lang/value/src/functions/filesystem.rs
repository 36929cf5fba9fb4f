//! Functions on paths and files. Files are reached only through the [`Host`].

use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use path_clean::PathClean;

use super::encoding::to_base64;
use super::signature::{Body, string};
use super::{Call, FileKind, Function, Host, Kind, Param, Purity};
use crate::{Error, ErrorKind, Result, Type, Value};

const PATH: &[Param] = &[string("path")];

/// How many directory entries one `fileset` may look at. Symbolic links can form loops.
const MOST_ENTRIES: usize = 200_000;

pub(super) const fn file_function(name: &'static str, doc: &'static str, body: Body) -> Function {
    Function::new(name, doc, PATH, Kind::String, body).purity(Purity::Files)
}

pub(super) const FUNCTIONS: &[Function] = &[
    file_function("file", "Reads a UTF-8 file into a string.", |call| {
        read_text(call.host, call.str(0)).map(Value::from)
    }),
    file_function("filebase64", "Reads a file's bytes as Base64.", |call| {
        read(call.host, call.str(0)).map(to_base64)
    }),
    file_function("fileexists", "Tells whether a file exists. Fails on a directory.", |call| {
        Ok(is_file(call.host, &expand_home(call.host, call.str(0))?)?.into())
    })
    .returns(Kind::Bool),
    file_function("abspath", "Makes a path absolute, from the working directory.", |call| {
        Ok(slashed(&call.host.working_directory().join(call.str(0)).clean()))
    }),
    file_function("pathexpand", "Replaces a leading ~ by the home directory.", |call| {
        Ok(expand_home(call.host, call.str(0))?.to_string_lossy().as_ref().into())
    }),
    Function::new("basename", "Gives the last part of a path.", PATH, Kind::String, |call| {
        let last = call.str(0).rsplit(std::path::is_separator).find(|part| !part.is_empty());
        Ok(last.unwrap_or(if call.str(0).is_empty() { "." } else { "/" }).into())
    }),
    Function::new("dirname", "Gives a path without its last part.", PATH, Kind::String, |call| {
        let directory = call.str(0).trim_end_matches(|c| !std::path::is_separator(c));
        Ok(Path::new(directory).clean().to_string_lossy().as_ref().into())
    }),
    Function::new(
        "fileset",
        "Finds the files under a directory whose relative paths match a glob.",
        &[string("path"), string("pattern")],
        Kind::Set(&Kind::String),
        fileset,
    )
    .purity(Purity::Files),
];

/// Reads the text at a path as `file` does. An error quotes the path.
pub fn read_text(host: &dyn Host, path: &str) -> Result<String> {
    String::from_utf8(read(host, path)?).map_err(|_| {
        Error::invalid(format!("{path:?} is not UTF-8 text; filebase64 reads any file")).at(0)
    })
}

pub(super) fn read(host: &dyn Host, path: &str) -> Result<Vec<u8>> {
    let full = expand_home(host, path)?;
    if !is_file(host, &full)? {
        return Err(file_error(format!("there is no file at {path:?}")));
    }
    host.read(&full.clean()).map_err(|error| file_error(format!("cannot read {path:?}: {error}")))
}

fn is_file(host: &dyn Host, path: &Path) -> Result<bool> {
    match host.kind(&path.clean()) {
        None => Ok(false),
        Some(FileKind::File) => Ok(true),
        Some(FileKind::Directory) => Err(file_error(format!("{path:?} is a directory"))),
        Some(FileKind::Other) => Err(file_error(format!("{path:?} is not a regular file"))),
    }
}

fn file_error(message: String) -> Error {
    Error::new(ErrorKind::File, message).at(0)
}

fn expand_home(host: &dyn Host, path: &str) -> Result<PathBuf> {
    let Some(rest) = path.strip_prefix('~') else { return Ok(path.into()) };
    if !rest.is_empty() && !rest.starts_with(['/', '\\']) {
        return Err(Error::invalid("only your own home directory can be named with ~").at(0));
    }
    let home = host.home().ok_or_else(|| file_error("there is no home directory".to_owned()))?;
    Ok(home.join(rest.trim_start_matches('/')).clean())
}

fn slashed(path: &Path) -> Value {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/").into()
}

fn fileset(call: &Call<'_>) -> Result<Value> {
    let pattern = Path::new(call.str(1).trim_start_matches('/')).clean();
    let text = pattern.to_string_lossy();
    let glob = GlobBuilder::new(&text).literal_separator(true).backslash_escape(true).build();
    let glob =
        glob.map_err(|error| Error::invalid(format!("invalid glob: {}", error.kind())).at(1))?;
    let is_literal = |part: &Component<'_>| {
        !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{', '\\'])
    };
    let start: PathBuf = pattern.components().take_while(is_literal).collect();
    let depth = if text.contains("**") { usize::MAX } else { pattern.components().count() };
    let found =
        matching_files(call.host, Path::new(call.str(0)), start, depth, &glob.compile_matcher())?;
    Ok(Value::set(Type::String, found))
}

/// Walks from `start`, which like the results is relative to `root`.
fn matching_files(
    host: &dyn Host,
    root: &Path,
    start: PathBuf,
    depth: usize,
    glob: &GlobMatcher,
) -> Result<Vec<Value>> {
    let (mut pending, mut found, mut seen) = (vec![start], Vec::new(), 0);
    while let Some(path) = pending.pop() {
        let full = root.join(&path).clean();
        match host.kind(&full) {
            Some(FileKind::File) if glob.is_match(&path) => found.push(slashed(&path)),
            Some(FileKind::Directory) if path.components().count() < depth => {
                pending.extend(host.list(&full).iter().map(|name| path.join(name)));
            }
            _ => {}
        }
        seen += 1;
        if seen > MOST_ENTRIES {
            let message = format!("the pattern reaches over {MOST_ENTRIES} files");
            return Err(Error::new(ErrorKind::Limit, message));
        }
    }
    Ok(found)
}
