//! The kinds of finding that installing modules can give.

subsoil_syntax::codes! {
    /// A remote module has not been installed, or the call has changed since it was.
    ///
    /// Run `subsoil init`.
    MODULE_NOT_INSTALLED = "module-not-installed";

    /// A module's address names a ref, version, directory or file that does not exist.
    MODULE_NOT_FOUND = "module-not-found";

    /// A server or repository could not be reached, or refused the request.
    FETCH_FAILED = "fetch-failed";

    /// A module's address has an option that cannot be understood, or a kind that is not supported.
    UNUSABLE_ADDRESS = "unusable-address";

    /// A package is damaged, differs from its checksum, is too large, or has an entry that leads
    /// out of it.
    INVALID_PACKAGE = "invalid-package";

    /// `.subsoil.lock.hcl` is damaged, has a merge conflict, or is in a newer format.
    INVALID_MODULE_LOCK = "invalid-module-lock";

    /// `.subsoil.lock.hcl` is missing, incomplete or out of date, which `-locked` forbids.
    STALE_MODULE_LOCK = "stale-module-lock";

    /// A package is not the one that `.subsoil.lock.hcl` describes, so it was not used.
    ///
    /// Find out why it has changed. `subsoil get -update NAME` then accepts it.
    MODULE_CHANGED = "module-changed";

    /// `-verify` found installed files that differ from the locked package.
    MODULE_EDITED = "module-edited";

    /// The cache or the data directory could not be read or written.
    ///
    /// What was installed before is unchanged.
    INSTALL_FAILED = "install-failed";
}
