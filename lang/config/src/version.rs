//! Versions, and Terraform's constraints on them.

use std::{
    cmp::{Ordering, Reverse},
    collections::BTreeSet,
    fmt,
    str::FromStr,
};

use semver::{BuildMetadata, Prerelease};

use crate::Invalid;

/// A version. Parsing accepts a `v` and missing parts: `v1.2` is `1.2.0`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version {
    /// At least three.
    numbers: Vec<u64>,
    prerelease: Prerelease,
    build: BuildMetadata,
}

impl Version {
    pub fn new(major: u64, minor: u64, patch: u64) -> Self {
        let numbers = vec![major, minor, patch];
        Self { numbers, prerelease: Prerelease::EMPTY, build: BuildMetadata::EMPTY }
    }

    pub fn is_prerelease(&self) -> bool {
        !self.prerelease.is_empty()
    }

    /// Compares as constraints do, without regard to build metadata.
    fn precedence(&self, other: &Self) -> Ordering {
        (&self.numbers, &self.prerelease).cmp(&(&other.numbers, &other.prerelease))
    }

    /// The version, and how many numbers were written.
    fn parse(text: &str) -> Option<(Self, usize)> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        let digits = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        let (numbers, suffix) = text.split_at(digits);
        let mut numbers: Vec<u64> =
            numbers.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
        let written = numbers.len();
        numbers.resize(written.max(3), 0);
        let prerelease = Prerelease::new(suffix.strip_prefix('-').unwrap_or(suffix)).ok()?;
        Some((Self { numbers, prerelease, build: BuildMetadata::new(build).ok()? }, written))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, numbers: usize) -> fmt::Result {
        for (index, number) in self.numbers.iter().take(numbers).enumerate() {
            write!(f, "{}{number}", if index == 0 { "" } else { "." })?;
        }
        if self.is_prerelease() {
            write!(f, "-{}", self.prerelease)?;
        }
        if !self.build.is_empty() {
            write!(f, "+{}", self.build)?;
        }
        Ok(())
    }
}

impl FromStr for Version {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let invalid = || Invalid::new(format!("\"{text}\" is not a version, such as 1.2.0."));
        Self::parse(text).map(|(version, _)| version).ok_or_else(invalid)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, self.numbers.len())
    }
}

/// Terms that must all hold. The default has none, and so allows every release.
///
/// `FromStr` follows the rules for modules and `required_version`. `Display` gives the normal
/// form that lock files record.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Constraints(Vec<Term>);

/// Ordered as in the normal form.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Term {
    bound: Version,
    operator: Operator,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Operator {
    Above,
    AtLeast,
    Exactly,
    /// `~>`, with how many leading numbers it fixes. The tighter one sorts first.
    Within(Reverse<usize>),
    AtMost,
    Below,
    Not,
}

impl Constraints {
    /// Parses by the rules for providers, where `~> 1` means `~> 1.0` and a `v` is refused.
    pub fn for_provider(text: &str) -> Result<Self, Invalid> {
        let Self(mut terms) = text.parse()?;
        if text.split(',').any(|term| Operator::split(term).1.starts_with('v')) {
            let bare = terms.iter().map(Term::to_string).collect::<Vec<_>>().join(", ");
            return Err(Invalid::new("A provider's version has no \"v\".").suggesting(bare));
        }
        for term in &mut terms {
            if term.bound.numbers.len() > 3 {
                return Err(Invalid::new("A provider's version has at most three numbers."));
            }
            if let Operator::Within(fixed) = &mut term.operator {
                fixed.0 = fixed.0.max(1);
            }
        }
        Ok(Self(terms))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the terms of `other`.
    pub fn extend(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
    }

    /// Whether `version` may be chosen. A prerelease must be named exactly.
    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().all(|term| term.holds(version))
            && (!version.is_prerelease() || self.exact().is_some())
    }

    /// The highest of `versions` that is allowed.
    pub fn best<'a>(&self, versions: impl IntoIterator<Item = &'a Version>) -> Option<&'a Version> {
        versions.into_iter().filter(|version| self.allows(version)).max()
    }

    /// The only version allowed, if a term names it.
    pub fn exact(&self) -> Option<&Version> {
        let named = &self.0.iter().find(|term| term.operator == Operator::Exactly)?.bound;
        self.0.iter().all(|term| term.holds(named)).then_some(named)
    }

    /// Whether some 1.x version, released or still to come, meets this `required_version`.
    pub fn admits_any_1x(&self) -> bool {
        if let Some(version) = self.exact() {
            return version.numbers[0] == 1;
        }
        // The lowest version allowed is a bound, or follows one by a patch for each exclusion.
        let bounds = self.0.iter().map(|term| &term.bound.numbers[..3]).filter(|n| n[0] == 1);
        bounds.chain([&[1, 0, 0][..]]).any(|numbers| {
            (0..=self.0.len() as u64).any(|step| {
                self.allows(&Version::new(1, numbers[1], numbers[2].saturating_add(step)))
            })
        })
    }
}

impl FromStr for Constraints {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let terms = text.split(',').map(Term::parse).collect::<Option<_>>();
        terms.map(Self).ok_or_else(|| {
            Invalid::new(format!(
                "\"{text}\" is not a version constraint. Write terms such as \"1.2.0\", \
                 \">= 1.2\" or \"~> 1.2\", with commas between them."
            ))
            .suggesting(translate(text))
        })
    }
}

/// Rewrites the habits of other package managers: `^1.2`, `~1.2.3`, `1.x`, `>= 1 < 2`.
fn translate(text: &str) -> Option<String> {
    let text = text.trim();
    let rewritten = if let Some(version) = text.strip_prefix('^') {
        format!("~> {}", version.split('.').chain(["0"]).take(2).collect::<Vec<_>>().join("."))
    } else if let Some(prefix) = text.strip_suffix(".x").or(text.strip_suffix(".*")) {
        format!("~> {}.0", Operator::split(prefix).1)
    } else if let Some(version) = text.strip_prefix('~').filter(|rest| !rest.starts_with('>')) {
        format!("~> {}", version.trim())
    } else {
        text.replace("=>", ">=").replace("==", "=").replace(" <", ", <").replace(" !", ", !")
    };
    rewritten.split(',').all(|term| Term::parse(term).is_some()).then_some(rewritten)
}

impl fmt::Display for Constraints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms: BTreeSet<_> = self.0.iter().collect();
        f.write_str(&terms.into_iter().map(Term::to_string).collect::<Vec<_>>().join(", "))
    }
}

impl Operator {
    /// A term's operator, and the text after it.
    fn split(term: &str) -> (Self, &str) {
        let term = term.trim();
        let spellings = [
            ("~>", Self::Within(Reverse(0))),
            (">=", Self::AtLeast),
            ("<=", Self::AtMost),
            ("!=", Self::Not),
            (">", Self::Above),
            ("<", Self::Below),
            ("=", Self::Exactly),
        ];
        spellings
            .into_iter()
            .find_map(|(sign, operator)| Some((operator, term.strip_prefix(sign)?.trim_start())))
            .unwrap_or((Self::Exactly, term))
    }
}

impl Term {
    fn parse(text: &str) -> Option<Self> {
        let (mut operator, version) = Operator::split(text);
        let (bound, written) = Version::parse(version)?;
        if let Operator::Within(fixed) = &mut operator {
            fixed.0 = written - 1;
        }
        Some(Self { bound, operator })
    }

    fn holds(&self, version: &Version) -> bool {
        let order = version.precedence(&self.bound);
        match self.operator {
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Exactly => order.is_eq(),
            Operator::Within(fixed) => {
                order.is_ge() && version.numbers.starts_with(&self.bound.numbers[..fixed.0])
            }
            Operator::AtMost => order.is_le(),
            Operator::Below => order.is_lt(),
            Operator::Not => order.is_ne(),
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.operator {
            Operator::Above => "> ",
            Operator::AtLeast => ">= ",
            Operator::Exactly => "",
            Operator::Within(fixed) => {
                f.write_str("~> ")?;
                return self.bound.write(f, fixed.0 + 1);
            }
            Operator::AtMost => "<= ",
            Operator::Below => "< ",
            Operator::Not => "!= ",
        };
        write!(f, "{sign}{}", self.bound)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn best(constraints: &Constraints) -> Option<String> {
        let versions = ["1.10.0", "0.9.0", "v2.0.0", "1.2.0", "1.2.5", "1.9.0", "2.1.0-rc.1"];
        constraints.best(&versions.map(|text| text.parse().unwrap())).map(Version::to_string)
    }

    #[test]
    fn the_highest_match_wins() {
        for (text, expected) in [
            ("= 1.2", Some("1.2.0")),
            ("v1.9.0", Some("1.9.0")),
            ("~> 1.2.0", Some("1.2.5")),
            ("~>1.2", Some("1.10.0")),
            ("~> 1", Some("2.0.0")),
            (">= 1.0, < 1.10", Some("1.9.0")),
            ("< 2, != 1.10.0", Some("1.9.0")),
            ("= 2.1.0-rc.1", Some("2.1.0-rc.1")),
            (">= 2.1.0-rc.1", None),
            ("1.2.0, > 1.2.0", None),
        ] {
            assert_eq!(best(&text.parse().unwrap()).as_deref(), expected, "{text}");
        }
        assert_eq!(best(&Constraints::default()).unwrap(), "2.0.0");
    }

    #[test]
    fn other_grammars_are_refused_with_a_translation() {
        for (text, expected) in [
            ("^1.4.2", Some("~> 1.4")),
            ("1.x", Some("~> 1.0")),
            (">= 1.0 < 2.0", Some(">= 1.0, < 2.0")),
            ("", None),
            ("newest", None),
        ] {
            let error = text.parse::<Constraints>().unwrap_err();
            assert_eq!(error.suggestion.as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn providers_have_rules_of_their_own() {
        assert_eq!(best(&Constraints::for_provider("~> 1").unwrap()).unwrap(), "1.10.0");
        assert!(Constraints::for_provider(">= v1.0").is_err());
        let mixed = Constraints::for_provider("< 4, ~> 3, >= 3.0, = 3.9, >=3, ~> 3.0.0").unwrap();
        assert_eq!(mixed.to_string(), ">= 3.0.0, ~> 3.0.0, ~> 3.0, 3.9.0, < 4.0.0");
    }

    #[test]
    fn required_version_needs_only_some_1x() {
        let admits = |text: &str| text.parse::<Constraints>().unwrap().admits_any_1x();
        for text in [">= 0.12", "~> 1.3.0", "> 1.5.7, != 1.5.8, < 1.6", "1.6.0-rc1", ">= 1.99"] {
            assert!(admits(text), "{text}");
        }
        for text in ["< 0.12", "~> 0.14", ">= 2", "< 1.0.0", "> 1.2.0, < 1.2.1", "0.13.7"] {
            assert!(!admits(text), "{text}");
        }
    }
}
