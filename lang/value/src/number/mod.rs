//! The peers' numbers: binary floats whose precision travels with the value.
//!
//! A literal has 512 bits, a count such as `length` gives has 64, and a result of `pow` has 53.
//! An operation rounds to the larger precision of its operands. Small integers skip all that.

mod decimal;

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use dashu_float::round::mode::HalfEven;
use dashu_float::{Context, FBig, FpResult, Repr};
use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, Sign, UBig};

pub(crate) use self::decimal::Decimal;
use crate::{Error, Result, limits};

const LITERAL_BITS: u32 = 512;
const COUNT_BITS: u32 = 64;

type Float = FBig<HalfEven, 2>;

/// A number. `==` is identity; [`Number::equals`] is the language's equality.
#[derive(Clone)]
pub struct Number {
    form: Form,
    precision: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Form {
    /// Always used for an integer that fits both an `i64` and the precision.
    Small(i64),
    NegativeZero,
    Infinite {
        negative: bool,
    },
    /// An odd significand times a power of two.
    Big(Arc<(IBig, isize)>),
}

impl Number {
    /// Reads a literal or a string being converted: `1.5e3`, `-.5`, `1p4`, `Inf`.
    pub fn parse(text: &str) -> Result<Self> {
        let negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let magnitude = match unsigned.parse::<i64>() {
            Ok(small) if unsigned.starts_with(|c: char| c.is_ascii_digit()) => {
                Self { form: Form::Small(small), precision: LITERAL_BITS }
            }
            _ if matches!(unsigned, "Inf" | "inf") => Self::infinite(false),
            _ => Self::parse_float(unsigned)?,
        };
        Ok(if negative { magnitude.negate() } else { magnitude })
    }

    fn parse_float(text: &str) -> Result<Self> {
        let malformed = || Error::invalid("a number is required, and this string is not one");
        let all_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
        let (mantissa, exponent) = text.split_once(['e', 'E', 'p', 'P']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if !all_digits(&digits)
            || !all_digits(exponent.strip_prefix(['-', '+']).unwrap_or(exponent))
        {
            return Err(malformed());
        }
        let exponent = exponent.parse::<i32>().unwrap_or(i32::MAX) as isize;
        let (tens, twos) = if text.contains(['p', 'P']) { (0, exponent) } else { (exponent, 0) };
        let tens = tens - fraction.len() as isize;
        limits::check_exponent(tens.unsigned_abs().max(digits.len()))?;
        let digits: IBig = digits.parse().map_err(|_| malformed())?;
        let scale = IBig::from(10).pow(tens.unsigned_abs());
        let (above, below) = if tens < 0 { (digits, scale) } else { (digits * scale, IBig::ONE) };
        Self::rounded(LITERAL_BITS, |to| to.div(&Repr::new(above, twos), &Repr::new(below, 0)))
    }

    pub(crate) fn infinite(negative: bool) -> Self {
        Self { form: Form::Infinite { negative }, precision: f64::MANTISSA_DIGITS }
    }

    pub(crate) fn from_f64(float: f64) -> Result<Self> {
        let precision = f64::MANTISSA_DIGITS;
        if float.is_infinite() {
            return Ok(Self::infinite(float < 0.0));
        } else if float == 0.0 {
            return Ok(Self::zero(float.is_sign_negative(), precision));
        }
        let (significand, exponent) =
            Float::try_from(float).map_err(|_| not_a_number())?.into_repr().into_parts();
        Self::from_parts(significand, exponent, precision)
    }

    pub(crate) fn from_integer(integer: IBig) -> Result<Self> {
        let precision = COUNT_BITS.max(bits(&integer) as u32);
        Self::from_parts(integer, 0, precision)
    }

    fn zero(negative: bool, precision: u32) -> Self {
        Self { form: if negative { Form::NegativeZero } else { Form::Small(0) }, precision }
    }

    fn from_parts(significand: IBig, exponent: isize, precision: u32) -> Result<Self> {
        let Some(zeros) = significand.trailing_zeros() else {
            return Ok(Self::zero(false, precision));
        };
        let (significand, exponent) = (significand >> zeros, exponent + zeros as isize);
        let magnitude = bits(&significand) as isize + exponent;
        limits::check_exponent(magnitude.unsigned_abs() * 3 / 10)?;
        let fits = exponent >= 0 && magnitude <= precision.min(64) as isize;
        let small = fits.then(|| i64::try_from(&significand << exponent as usize).ok()).flatten();
        let form = small.map_or_else(|| Form::Big(Arc::new((significand, exponent))), Form::Small);
        Ok(Self { form, precision })
    }

    fn rounded(
        precision: u32,
        operation: impl FnOnce(Context<HalfEven>) -> FpResult<Float>,
    ) -> Result<Self> {
        let result = operation(Context::new(precision as usize)).map_err(|_| not_a_number())?;
        let (significand, exponent) = result.value().into_repr().into_parts();
        Self::from_parts(significand, exponent, precision)
    }

    /// The significand and the power of two. Zero for an infinity.
    fn parts(&self) -> (IBig, isize) {
        match &self.form {
            Form::Small(small) => (IBig::from(*small), 0),
            Form::Big(parts) => (**parts).clone(),
            Form::NegativeZero | Form::Infinite { .. } => (IBig::ZERO, 0),
        }
    }

    fn repr(&self) -> Repr<2> {
        let (significand, exponent) = self.parts();
        Repr::new(significand, exponent)
    }

    /// Printing a number takes time that grows with the square of its length.
    pub(crate) fn weight(&self) -> u32 {
        let Form::Big(parts) = &self.form else { return 1 };
        let words = (bits(&parts.0) as isize + parts.1).unsigned_abs() as u32 / 64;
        1 + words * words
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.form, Form::Infinite { .. })
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.form, Form::Small(0) | Form::NegativeZero)
    }

    pub fn is_integer(&self) -> bool {
        match &self.form {
            Form::Small(_) | Form::NegativeZero => true,
            Form::Big(parts) => parts.1 >= 0,
            Form::Infinite { .. } => false,
        }
    }

    /// Whether the number is written with a minus sign, as `-0` is.
    pub(crate) fn has_minus(&self) -> bool {
        match &self.form {
            Form::Small(small) => *small < 0,
            Form::NegativeZero => true,
            Form::Infinite { negative } => *negative,
            Form::Big(parts) => parts.0.sign() == Sign::Negative,
        }
    }

    /// The value, if it is a whole number that fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.form {
            Form::Small(small) => Some(small),
            _ => self.to_integer()?.try_into().ok(),
        }
    }

    pub(crate) fn to_integer(&self) -> Option<IBig> {
        self.is_integer().then(|| self.floor_integer())
    }

    pub fn to_f64(&self) -> f64 {
        let magnitude =
            if self.is_infinite() { f64::INFINITY } else { self.repr().to_f64().value() };
        magnitude.copysign(if self.has_minus() { -1.0 } else { 1.0 })
    }

    fn floor_integer(&self) -> IBig {
        let (significand, exponent) = self.parts();
        let shift = exponent.unsigned_abs();
        if exponent < 0 { significand >> shift } else { significand << shift }
    }

    /// The next whole number upward or downward.
    pub(crate) fn to_whole(&self, upward: bool) -> Result<Self> {
        if self.is_infinite() {
            return Ok(self.clone());
        }
        let carry = u8::from(upward && !self.is_integer());
        Self::from_parts(self.floor_integer() + carry, 0, self.precision)
    }

    pub(crate) fn negate(&self) -> Self {
        let form = match &self.form {
            Form::Small(0) => Form::NegativeZero,
            Form::Small(i64::MIN) => Form::Big(Arc::new((IBig::ONE, 63))),
            Form::Small(small) => Form::Small(-small),
            Form::NegativeZero => Form::Small(0),
            Form::Infinite { negative } => Form::Infinite { negative: !negative },
            Form::Big(parts) if **parts == (IBig::ONE, 63) && self.precision >= 64 => {
                Form::Small(i64::MIN)
            }
            Form::Big(parts) => Form::Big(Arc::new((-&parts.0, parts.1))),
        };
        Self { form, precision: self.precision }
    }

    /// Tries an operation on two small integers. A zero is left to the caller, for its sign.
    fn small(&self, other: &Self, operation: fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let (Form::Small(a), Form::Small(b)) = (&self.form, &other.form) else { return None };
        let precision = self.precision.max(other.precision);
        let result = operation(*a, *b).filter(|&result| result != 0 && precision >= 64)?;
        Some(Self { form: Form::Small(result), precision })
    }

    pub(crate) fn add(&self, other: &Self) -> Result<Self> {
        let precision = self.precision.max(other.precision);
        if let Some(sum) = self.small(other, i64::checked_add) {
            return Ok(sum);
        }
        match (self.is_infinite(), other.is_infinite()) {
            (true, true) if self.has_minus() != other.has_minus() => Err(not_a_number()),
            (true, _) => Ok(self.clone()),
            (_, true) => Ok(other.clone()),
            _ if self.is_zero() && other.is_zero() => {
                Ok(Self::zero(self.has_minus() && other.has_minus(), precision))
            }
            _ => self.rounded_sum(other, precision),
        }
    }

    /// Adds exactly and then rounds, since the library's own rounding may keep a bit too many.
    fn rounded_sum(&self, other: &Self, precision: u32) -> Result<Self> {
        Self::rounded(precision, |_| {
            let exact = Context::<HalfEven>::new(0).add(&self.repr(), &other.repr())?.value();
            let (significand, exponent) = exact.into_repr().into_parts();
            Ok(Float::from_parts(significand, exponent).with_precision(precision as usize))
        })
    }

    pub(crate) fn subtract(&self, other: &Self) -> Result<Self> {
        self.add(&other.negate())
    }

    /// The product has as many bits as it needs, up to those of a literal.
    pub(crate) fn multiply(&self, other: &Self) -> Result<Self> {
        if let Some(product) = self.small(other, i64::checked_mul) {
            return Ok(product);
        }
        let precision = self.precision.max(other.precision);
        let negative = self.has_minus() != other.has_minus();
        match (self.is_infinite() || other.is_infinite(), self.is_zero() || other.is_zero()) {
            (true, true) => Err(not_a_number()),
            (true, false) => Ok(Self::infinite(negative)),
            (false, true) => Ok(Self::zero(negative, precision)),
            (false, false) => {
                let product =
                    Self::rounded(LITERAL_BITS, |to| to.mul(&self.repr(), &other.repr()))?;
                let (significand, exponent) = product.repr().into_parts();
                let precision = precision.max(bits(&significand) as u32);
                Self::from_parts(significand, exponent, precision)
            }
        }
    }

    pub(crate) fn divide(&self, other: &Self) -> Result<Self> {
        let exactly = |a: i64, b: i64| (a.checked_rem(b)? == 0).then(|| a / b);
        if let Some(quotient) = self.small(other, exactly) {
            return Ok(quotient);
        }
        let precision = self.precision.max(other.precision);
        let negative = self.has_minus() != other.has_minus();
        match (self.is_infinite() || other.is_zero(), self.is_zero() || other.is_infinite()) {
            (true, true) => Err(not_a_number()),
            (true, false) => Ok(Self::infinite(negative)),
            (false, true) => Ok(Self::zero(negative, precision)),
            (false, false) => Self::rounded(precision, |to| to.div(&self.repr(), &other.repr())),
        }
    }

    /// `self - other * trunc(self / other)`, rounding each step as the peers do. `x % 0` is `x`.
    pub(crate) fn remainder(&self, other: &Self) -> Result<Self> {
        if self.is_infinite() {
            return Err(not_a_number());
        } else if other.is_zero() || (self.is_zero() && !other.has_minus()) {
            return Ok(self.clone());
        } else if other.is_infinite() {
            return Err(not_a_number());
        } else if let Some(remainder) = self.small(other, i64::checked_rem) {
            return Ok(Self { precision: self.precision.max(COUNT_BITS), ..remainder });
        }
        let quotient = self.divide(other)?;
        let times = quotient.to_whole(quotient.has_minus())?;
        let taken = Self::rounded(self.precision, |to| to.mul(&other.repr(), &times.repr()))?;
        self.rounded_sum(&taken.negate(), self.precision)
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |number: &Self| match number.form {
            Form::Infinite { negative } => 1 - 2 * i8::from(negative),
            _ => 0,
        };
        match (&self.form, &other.form) {
            (Form::Small(a), Form::Small(b)) => a.cmp(b),
            _ => rank(self).cmp(&rank(other)).then_with(|| self.repr().cmp(&other.repr())),
        }
    }

    /// The `==` operator. Fractions are equal when they print the same, whatever their precision.
    pub fn equals(&self, other: &Self) -> bool {
        if self.is_integer() || other.is_integer() || self.precision == other.precision {
            self.compare(other).is_eq()
        } else {
            self.to_string() == other.to_string()
        }
    }

    /// The fewest digits that tell this finite number from its neighbours.
    pub(crate) fn shortest_digits(&self) -> Decimal {
        let (significand, exponent) = self.repr().into_parts();
        Decimal::shortest(significand.unsigned_abs(), exponent, self.precision as usize)
    }

    /// Every digit of this finite number.
    pub(crate) fn exact_digits(&self) -> Decimal {
        let (significand, exponent) = self.parts();
        Decimal::exact(significand.unsigned_abs(), exponent)
    }
}

fn bits(integer: &IBig) -> usize {
    UBig::bit_len(&integer.unsigned_abs())
}

fn not_a_number() -> Error {
    Error::invalid("the result is not a number")
}

impl From<i64> for Number {
    fn from(small: i64) -> Self {
        Self { form: Form::Small(small), precision: COUNT_BITS }
    }
}

impl From<usize> for Number {
    fn from(count: usize) -> Self {
        Self::from(count as i64)
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form
            && (self.precision == other.precision || !matches!(self.form, Form::Big(_)))
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.form.hash(state);
    }
}

/// The shortest decimal that reads back the same, with no exponent.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.form {
            Form::Small(small) => write!(f, "{small}"),
            Form::NegativeZero => f.write_str("-0"),
            Form::Infinite { negative } => f.write_str(if negative { "-Inf" } else { "+Inf" }),
            Form::Big(_) => {
                let sign = if self.has_minus() { "-" } else { "" };
                write!(f, "{sign}{}", self.shortest_digits().fixed(None))
            }
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
