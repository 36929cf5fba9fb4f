//! The kinds of finding that installing providers can give.

subsoil_syntax::codes! {
    /// A CLI configuration file, such as `~/.terraformrc`, cannot be read or understood.
    INVALID_CLI_CONFIGURATION = "invalid-cli-configuration";

    /// `.terraform.lock.hcl` cannot be read or understood.
    ///
    /// After a merge conflict, keep either side and run `subsoil init`.
    INVALID_LOCK_FILE = "invalid-lock-file";

    /// A provider's package differs from its checksum, or its release has no valid signature.
    ///
    /// Such a package is never installed or run.
    UNTRUSTED_PROVIDER = "untrusted-provider";

    /// No source has the provider, a version that meets its constraints, or a build for this
    /// platform; or the lock file selects a version that the constraints rule out.
    PROVIDER_NOT_FOUND = "provider-not-found";

    /// `.terraform.lock.hcl` needs a change, and `-lockfile=readonly` forbids it.
    STALE_LOCK_FILE = "stale-lock-file";

    /// A provider's registry has a warning for its users, or `dev_overrides` replaces the provider.
    PROVIDER_NOTICE = "provider-notice";
}
