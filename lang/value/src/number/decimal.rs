//! The decimal digits of a binary float's magnitude, and the notations that they are written in.

use dashu_int::UBig;
use dashu_int::ops::BitTest;

/// `0.DIGITS` times ten to the power `point`. Zero has no digits, and no last digit is a zero.
pub(crate) struct Decimal {
    digits: Vec<u8>,
    point: isize,
}

impl Decimal {
    pub(super) fn exact(significand: UBig, exponent: isize) -> Self {
        let shift = exponent.unsigned_abs();
        let scaled = if exponent < 0 {
            significand * UBig::from(5u8).pow(shift)
        } else {
            significand << shift
        };
        let digits = scaled.to_string().into_bytes();
        let point = digits.len() as isize + exponent.min(0);
        Self { digits, point }.cut(usize::MAX, false)
    }

    /// Stops at the first digit where the number parts from the midpoints to its neighbours.
    pub(super) fn shortest(significand: UBig, exponent: isize, precision: usize) -> Self {
        if significand.is_zero() {
            return Self::exact(significand, 0);
        }
        let shift = (precision + 1).saturating_sub(significand.bit_len());
        let (middle, exponent) = (significand << shift, exponent - shift as isize);
        // A midpoint rounds to the even neighbour, so an even number owns both of its own.
        let owns_bounds = !middle.bit(1);
        let low = Self::exact(&middle - 1u8, exponent);
        let high = Self::exact(&middle + 1u8, exponent);
        let exact = Self::exact(middle, exponent);
        for (index, &digit) in exact.digits.iter().enumerate() {
            let (kept, above) = (index + 1, high.digit(index as isize));
            let down =
                low.digit(index as isize) != digit || (owns_bounds && kept == low.digits.len());
            let up =
                above != digit && (owns_bounds || digit + 1 < above || kept < high.digits.len());
            match (down, up) {
                (true, true) => return exact.round(kept as isize),
                (false, false) => {}
                _ => return exact.cut(kept, up),
            }
        }
        exact
    }

    fn digit(&self, index: isize) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or(b'0', |&d| d)
    }

    /// Keeps `count` digits, adding one to the last if `up`.
    fn cut(mut self, count: usize, up: bool) -> Self {
        self.digits.truncate(count);
        let dropped = if up { b'9' } else { b'0' };
        while self.digits.pop_if(|digit| *digit == dropped).is_some() {}
        match self.digits.last_mut() {
            Some(last) => *last += u8::from(up),
            None if up => (self.digits, self.point) = (vec![b'1'], self.point + 1),
            None => self.point = 0,
        }
        self
    }

    /// Rounds to `count` digits, ties to even.
    fn round(self, count: isize) -> Self {
        let tie = self.digit(count) == b'5' && count + 1 == self.digits.len() as isize;
        let up = if tie { self.digit(count - 1) % 2 == 1 } else { self.digit(count) >= b'5' };
        self.cut(count.max(0) as usize, up)
    }

    fn span(&self, range: std::ops::Range<isize>) -> String {
        range.map(|index| char::from(self.digit(index))).collect()
    }

    /// `123.45`, with this many decimals or with all.
    pub(crate) fn fixed(self, decimals: Option<usize>) -> String {
        let decimals = decimals.map_or(self.digits.len() as isize - self.point, |n| n as isize);
        let count = self.point + decimals;
        let this = self.round(count);
        let whole = if this.point > 0 { this.span(0..this.point) } else { "0".to_owned() };
        with_fraction(whole, &this.span(this.point..this.point + decimals))
    }

    /// `1.2345e+02`, with this many decimals or with all.
    pub(crate) fn scientific(self, decimals: Option<usize>) -> String {
        let count = decimals.map_or(self.digits.len(), |decimals| decimals + 1) as isize;
        let this = self.round(count);
        let exponent = if this.digits.is_empty() { 0 } else { this.point - 1 };
        format!("{}e{exponent:+03}", with_fraction(this.span(0..1), &this.span(1..count)))
    }

    /// Go's `%g`: scientific for large and small exponents, with this many digits or with all.
    pub(crate) fn general(self, digits: Option<usize>) -> String {
        let limit = digits.map(|digits| digits.max(1) as isize);
        let count = limit.unwrap_or(self.digits.len() as isize);
        let this = self.round(count);
        if this.digits.is_empty() || (-4..limit.unwrap_or(6)).contains(&(this.point - 1)) {
            this.fixed(None)
        } else {
            this.scientific(None)
        }
    }
}

fn with_fraction(whole: String, fraction: &str) -> String {
    if fraction.is_empty() { whole } else { whole + "." + fraction }
}
