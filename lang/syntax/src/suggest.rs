//! Finds the name that a misspelt one was meant to be.

/// The candidate closest to `name`, if any is close enough to be worth suggesting.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let scored = candidates.into_iter().filter_map(|candidate| {
        let distance = typo_distance(name, candidate).or_else(|| word_distance(name, candidate))?;
        Some((distance, candidate))
    });
    scored.min().map(|(_, candidate)| candidate)
}

/// The number of slips of the hand between two names, if few enough for their length.
pub fn typo_distance(name: &str, candidate: &str) -> Option<usize> {
    let allowed = (name.len().max(candidate.len()) / 3).clamp(1, 3);
    if name == candidate || name.len().abs_diff(candidate.len()) > allowed || name.len() > 200 {
        return None;
    }
    let fold = |text: &str| text.to_lowercase().replace('-', "_");
    Some(strsim::osa_distance(&fold(name), &fold(candidate))).filter(|&slips| slips <= allowed)
}

/// Matches names whose words were swapped (`topic_create`), partly left out (`cidr`) or inflected
/// (`enable_logs` for `logs_enabled`). Ranks after every typo.
fn word_distance(name: &str, candidate: &str) -> Option<usize> {
    let alike = |a: &str, b: &str| {
        a == b || a.len().min(b.len()) >= 4 && (a.starts_with(b) || b.starts_with(a))
    };
    let shared =
        name.split('_').filter(|word| candidate.split('_').any(|other| alike(word, other))).count();
    let counts = [name, candidate].map(|text| text.split('_').count());
    let (fewer, more) = (counts[0].min(counts[1]), counts[0].max(counts[1]));
    let is_close = shared * 3 > more * 2 || shared >= fewer && shared * 2 >= more;
    (name != candidate && is_close)
        .then(|| 4 + 8 * more.saturating_sub(shared) + name.len().abs_diff(candidate.len()))
}

/// Whether `name` is surely a slip for `meant`, rather than another name that is merely alike, as
/// `min_size` is like `max_size` and `ipv4` like `ipv6`. Strict enough to warn on.
pub fn is_near_miss(name: &str, meant: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    let sorted = |text| {
        let mut words = Vec::from_iter(str::split(text, '_'));
        words.sort_unstable();
        words
    };
    let digits = |text| str::chars(text).filter(char::is_ascii_digit);
    let (a, b) = (letters(name), letters(meant));
    if a == b || sorted(name) == sorted(meant) {
        return true;
    } else if a.len().max(b.len()) < 5
        || a.len().abs_diff(b.len()) > 2
        || !digits(name).eq(digits(meant))
    {
        return false;
    }
    let mut differing = name.split('_').zip(meant.split('_')).filter(|(a, b)| a != b);
    let long_word = differing.next().is_some_and(|(a, b)| a.len() >= 7 && a.get(..3) == b.get(..3));
    strsim::osa_distance(&a, &b) <= if long_word && differing.next().is_none() { 2 } else { 1 }
}
