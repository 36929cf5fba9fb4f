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

/// Matches names whose words were swapped (`topic_create`) or partly left out (`cidr`).
/// Ranks after every typo.
fn word_distance(name: &str, candidate: &str) -> Option<usize> {
    let within = |part: &str, whole: &str| {
        part.split('_').all(|word| whole.split('_').any(|other| other == word))
    };
    (name != candidate && (within(name, candidate) || within(candidate, name)))
        .then(|| 4 + name.len().abs_diff(candidate.len()))
}
