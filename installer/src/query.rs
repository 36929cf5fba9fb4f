//! The options in an address's query, which are for the installer and not for the server.

/// Takes the named options out of a URL. All else stays byte for byte, as signed URLs need.
pub(crate) fn take_options<const N: usize>(
    url: &str,
    names: [&str; N],
) -> (String, [Option<String>; N]) {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let mut values = [const { None }; N];
    let mut kept = Vec::new();
    for pair in query.split('&') {
        let Some((name, value)) = form_urlencoded::parse(pair.as_bytes()).next() else { continue };
        match names.iter().position(|known| *known == name) {
            Some(_) if value.is_empty() => {}
            Some(index) => drop(values[index].get_or_insert(value.into_owned())),
            None => kept.push(pair),
        }
    }
    let separator = if kept.is_empty() { "" } else { "?" };
    (format!("{base}{separator}{}", kept.join("&")), values)
}

/// A URL without its user and password.
pub(crate) fn anonymous(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split(['/', '?']).next().unwrap_or_default();
    // Over ssh the user chooses the account, and is no secret.
    match authority.rfind('@').filter(|&at| scheme != "ssh" || authority[..at].contains(':')) {
        Some(at) => format!("{scheme}://{}", &rest[at + 1..]),
        None => url.to_owned(),
    }
}

/// A URL as messages show it. Any part of a query may be a signature.
pub(crate) fn shown(url: &str) -> String {
    let url = anonymous(url.split('?').next().unwrap_or_default());
    subsoil_config::secret::redact(&url).replace(char::is_control, " ")
}

/// An address for a file that is committed. Credentials are left out, so that rotating one changes
/// nothing. An unknown option may be a signature or may choose the package, so it becomes a digest.
pub(crate) fn publishable(address: &str) -> String {
    const PLAIN: [&str; 9] =
        ["ref", "depth", "rev", "archive", "checksum", "tag", "digest", "version", "region"];
    let address = anonymous(address);
    let address = subsoil_config::secret::redact(&address);
    let Some((base, query)) = address.split_once('?') else { return address.into_owned() };
    let pairs = query.split('&').map(|pair| match pair.split_once('=').unwrap_or(("", pair)) {
        (_, "***") => pair.to_owned(),
        (name, value)
            if PLAIN.contains(&name)
                && !value.starts_with("file:")
                && !value.starts_with("file%") =>
        {
            pair.to_owned()
        }
        (name, value) => format!("{name}=~{:.12}", crate::cache::Key::of([value]).to_string()),
    });
    format!("{base}?{}", Vec::from_iter(pairs).join("&"))
}
