//! The module registry protocol, `modules.v1`.

use std::sync::Arc;

use serde::Deserialize;
use subsoil_config::{
    Constraints, ModuleSource, Version,
    source::{RegistryPackage, RemoteSource},
};

use crate::{Error, Registry, Result, Service, http::shown};

#[derive(Deserialize)]
struct Listing {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
struct Module {
    versions: Option<Vec<Release>>,
}

#[derive(Deserialize)]
struct Release {
    version: String,
}

#[derive(Deserialize)]
struct Download {
    location: String,
}

impl Registry {
    /// The service that answers for `package`.
    pub fn module_service(&self, package: &RegistryPackage) -> Result<Service> {
        self.service(&self.host(package.host.as_ref()), "modules.v1")
    }

    /// Every version of `package`, oldest first.
    pub fn module_versions(&self, package: &RegistryPackage) -> Result<Arc<[Version]>> {
        self.module_versions.get(package.qualified(self.default_dialect()), || {
            let service = self.module_service(package)?;
            let url = service.url(&format!("{}/versions", package.path()));
            let reply = self.call(&service.host, &url).map_err(|error| {
                error.explain_not_found(&service, &format!("module {}", package.path()))
            })?;
            let listing: Listing = reply.json("a list of versions")?;
            let releases = listing.modules.into_iter().next().and_then(|module| module.versions);
            Ok(sorted_versions(releases.iter().flatten().map(|release| &release.version)).into())
        })
    }

    /// The highest version of `package` that meets `constraints`.
    pub fn resolve_module(
        &self,
        package: &RegistryPackage,
        constraints: &Constraints,
    ) -> Result<Version> {
        choose_version(&package.to_string(), &self.module_versions(package)?, constraints)
    }

    /// Where to fetch a version. The location's subdirectory comes before that of the call.
    pub fn module_location(
        &self,
        package: &RegistryPackage,
        version: &Version,
    ) -> Result<RemoteSource> {
        let key = (package.qualified(self.default_dialect()), version.clone());
        self.module_locations.get(key, || self.ask_location(package, version))
    }

    fn ask_location(&self, package: &RegistryPackage, version: &Version) -> Result<RemoteSource> {
        let service = self.module_service(package)?;
        let url = service.url(&format!("{}/{version}/download", package.path()));
        let reply = self.call(&service.host, &url).map_err(|error| {
            error.explain_not_found(&service, &format!("version {version} of {}", package.path()))
        })?;
        let from_body = reply.json::<Download>("a location").ok().map(|body| body.location);
        let mut location = from_body
            .filter(|location| !location.is_empty())
            .or_else(|| reply.header("X-Terraform-Get").map(str::to_owned))
            .ok_or_else(|| {
                let url = shown(&url);
                Error::new(format!("{url} gave neither X-Terraform-Get nor a JSON \"location\"."))
            })?;
        if ["/", "./", "../"].iter().any(|prefix| location.starts_with(prefix)) {
            location = service.origin.link(&url, &location)?.into();
        }
        let reason = match location.parse() {
            Ok(ModuleSource::Remote(source)) => return Ok(source),
            Ok(_) => "It must be a URL, not the address of another module.".to_owned(),
            Err(invalid) => invalid.reason,
        };
        Err(Error::new(format!(
            "The registry's location for {package} {version}, \"{location}\", is unusable. {reason}"
        )))
    }
}

impl Error {
    /// Rewords a 404 from `service` as the absence of `what`.
    pub(crate) fn explain_not_found(self, service: &Service, what: &str) -> Self {
        if !self.is_not_found() {
            return self;
        }
        let Service { host, base, origin } = service;
        let explained =
            Self::new(format!("The registry {host} has no {what}.")).with_help(format!(
                "Check the address; a private registry may also answer so without a token. It was \
             sought at {}, from {origin}.",
                shown(base)
            ));
        Self { status: self.status, ..explained }
    }
}

/// Oldest first. As in the peers, what is not a version is left out.
pub(crate) fn sorted_versions<'a>(texts: impl Iterator<Item = &'a String>) -> Vec<Version> {
    let mut versions: Vec<Version> = texts.filter_map(|text| text.parse().ok()).collect();
    versions.sort();
    versions.dedup();
    versions
}

/// The best of the sorted `versions` of `what`, or an error that says which there are.
pub fn choose_version(what: &str, versions: &[Version], wanted: &Constraints) -> Result<Version> {
    if let Some(best) = wanted.best(versions) {
        return Ok(best.clone());
    }
    if versions.is_empty() {
        return Err(Error::new(format!("{what} has no versions.")));
    }
    let message = if wanted.is_empty() {
        format!("{what} has only prereleases.")
    } else {
        format!("No version of {what} matches \"{wanted}\".")
    };
    Err(Error::new(message).with_help(available(versions)))
}

/// A sentence or two that offer the newest of the sorted `versions`.
pub fn available(versions: &[Version]) -> String {
    const LISTED: usize = 8;
    let newest: Vec<_> = versions.iter().rev().take(LISTED).map(Version::to_string).collect();
    let mut text = format!("Available: {}", newest.join(", "));
    if versions.len() > LISTED {
        text += &format!(" and {} more, back to {}", versions.len() - LISTED, versions[0]);
    }
    if versions.last().is_some_and(Version::is_prerelease) {
        text += ". A prerelease is chosen only when it is named exactly";
    }
    text + "."
}
