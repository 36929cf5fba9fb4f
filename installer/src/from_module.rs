//! Starts a root as a copy of a module.

use std::path::Path;

use subsoil_analysis::RemoteCall;
use subsoil_config::ModuleSource;
use subsoil_syntax::{Diagnostic, Span};

use crate::cache::{Entry, Key};
use crate::failure::{Failure, Result};
use crate::package::Package;
use crate::{SharedResolver, codes, layout, listing};

/// Copies the module at `address` into `root`. As in the peers, that must have no configuration.
pub fn copy_module(
    address: &str,
    root: &Path,
    resolver: &SharedResolver,
) -> Result<(), Diagnostic> {
    let source = address
        .parse()
        .map_err(|invalid: subsoil_config::Invalid| Failure::address(invalid.reason).at(None))?;
    let directory = match source {
        ModuleSource::Local(path) => root.join(path),
        source => {
            let (key, span) = (String::new(), Span::default());
            let call =
                RemoteCall { key, source, version: None, span, version_span: None, package: None };
            let resolved = resolver.resolve(&[(call, None)]).remove(0);
            resolved.map_err(|failure| failure.at(None))?.module_directory()
        }
    };
    copy(&directory, root).map_err(|failure| failure.at(None))
}

fn copy(directory: &Path, root: &Path) -> Result<()> {
    let mut items = listing::list(directory)?;
    items.retain(|item| !item.path.iter().any(|part| part == ".git" || part == ".terraform"));
    let configuration = fs_err::read_dir(root)?.flatten().map(|entry| entry.path()).find(|path| {
        subsoil_config::FileKind::of_path(path) == Some(subsoil_config::FileKind::Configuration)
    });
    let mut places = items.iter().map(|item| root.join(&item.path));
    if let Some(path) =
        configuration.or_else(|| places.find(|path| path.symlink_metadata().is_ok()))
    {
        let detail = format!("{} is in the way.", path.display());
        return Err(Failure::new(
            codes::INSTALL_FAILED,
            "-from-module needs an empty directory",
            detail,
        ));
    }
    let entry = Entry { key: Key::of([""]), directory: directory.to_owned(), items };
    Ok(layout::copy_whole(&Package::new(entry, false), root)?)
}
