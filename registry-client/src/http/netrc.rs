//! Logins from `$NETRC` or `~/.netrc`.

use std::{env, fs, path::PathBuf};

use url::Url;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Login {
    pub user: String,
    pub password: String,
}

/// As for the peers, `machine` must include the port if the URL has one.
pub(super) fn login(url: &Url) -> Option<Login> {
    let name = if cfg!(windows) { "_netrc" } else { ".netrc" };
    let path =
        env::var_os("NETRC").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(name)));
    find(&String::from_utf8_lossy(&fs::read(path?).ok()?), super::authority(url))
}

fn find(netrc: &str, machine: &str) -> Option<Login> {
    let lines = netrc.trim_start_matches('\u{feff}').lines();
    let mut words =
        lines.filter(|line| !line.trim_start().starts_with('#')).flat_map(str::split_whitespace);
    let mut entries: Vec<(Option<&str>, Login)> = Vec::new();
    while let Some(word) = words.next() {
        match (word, entries.last_mut()) {
            ("machine", _) => entries.push((Some(words.next()?), Login::default())),
            ("default", _) => entries.push((None, Login::default())),
            ("login", Some((_, login))) => login.user = words.next()?.to_owned(),
            ("password", Some((_, login))) => login.password = words.next()?.to_owned(),
            _ => {}
        }
    }
    entries.retain(|(name, _)| name.is_none_or(|name| name.eq_ignore_ascii_case(machine)));
    entries.into_iter().min_by_key(|(name, _)| name.is_none()).map(|(_, login)| login)
}

#[test]
fn a_named_machine_beats_the_default() {
    let netrc = "default login anon password x\r\n# machine a.test login old\r\n\
                 machine a.test:8443\r\n  login ci password machine";
    let login = |user: &str, password: &str| Login { user: user.into(), password: password.into() };
    assert_eq!(find(netrc, "a.test:8443"), Some(login("ci", "machine")));
    assert_eq!(find(netrc, "a.test"), Some(login("anon", "x")));
    assert_eq!(find("machine b.test login ci", "a.test"), None);
}
