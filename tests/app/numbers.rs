//! Numbers to and from text, against `std`.

use fastrand::Rng;

use crate::plant::*;

/// The digits without the sign, the point, the exponent or the zeros around them.
fn significant(text: &str) -> String {
    text.split('e').next().unwrap().replace(['-', '.'], "").trim_matches('0').into()
}

macro_rules! agrees_with_std {
    ($module:ident, $float:ident, $bits:ident, $kind:ident) => {
        mod $module {
            use super::*;

            fn check_reading(text: &str) {
                let number: $float = text.parse().unwrap();
                let fits = number.is_finite() && (number != 0.0 || significant(text).is_empty());
                let ours = parse(Kind::$kind, "", text).map(|value| match value {
                    Value::$kind(number) => number.to_bits(),
                    other => panic!("{other:?}"),
                });
                assert_eq!(
                    ours,
                    fits.then_some(number.to_bits()).ok_or(Rejection::OutOfRange),
                    "{text}"
                );
            }

            #[test]
            fn it_is_printed_in_the_fewest_digits_and_reads_back() {
                let (mut rng, shift) = (Rng::with_seed(1), $float::MANTISSA_DIGITS - 1);
                let powers =
                    (0..=$float::INFINITY.to_bits() >> shift).map(|exponent| exponent << shift);
                let edges = powers.flat_map(|bits| [bits.saturating_sub(1), bits, bits + 1]);
                let tens = (-330..310)
                    .map(|power| format!("1e{power}").parse::<$float>().unwrap().to_bits());
                let all = edges.chain(tens).chain(0..300).chain((0..20_000).map(|_| rng.$bits(..)));
                for number in all.map($float::from_bits).filter(|number| number.is_finite()) {
                    let text = print(number);
                    // Of two that are as near, `std` prints the greater and not the even one.
                    let digits = significant(&text);
                    assert_eq!(digits.len(), significant(&format!("{number:e}")).len(), "{text}");
                    assert_eq!(digits, significant(zmij::Buffer::new().format(number)));
                    assert_eq!(
                        text.parse::<$float>().unwrap().to_bits(),
                        number.to_bits(),
                        "{text}"
                    );
                    check_reading(&text);
                }
            }

            #[test]
            fn any_decimal_reads_as_the_nearest() {
                let mut rng = Rng::with_seed(2);
                for _ in 0..20_000 {
                    let mut text: String = (0..rng.usize(1..60)).map(|_| rng.digit(10)).collect();
                    text.insert(rng.usize(..=text.len()), '.');
                    let power = rng.i32($float::MIN_10_EXP - 80..$float::MAX_10_EXP + 20);
                    check_reading(&format!("{text}e{power}"));
                }
                for text in [
                    "0",
                    "-0.0",
                    "0e99999999999",
                    "1e99999999999",
                    "1e-99999999999",
                    "2.4703282292062328e-324",
                    "1.7976931348623159e308",
                    "3.4028236e38",
                    "7.1e-46",
                    "7e-46",
                ] {
                    check_reading(text);
                }
            }

            #[test]
            fn everyday_decimals_read_as_the_nearest_even_beside_a_tie() {
                let mut rng = Rng::with_seed(3);
                for _ in 0..20_000 {
                    let digits = rng.u64(..) >> rng.u32(..64);
                    check_reading(&format!("-{digits}e{}", rng.i32(-30..30)));
                    // Halfway between two floats, and a hair to either side.
                    let odd = u128::from(rng.u64(..) >> (63 - $float::MANTISSA_DIGITS) | 1);
                    let places = rng.u32(..17);
                    let tie = odd * 5_u128.pow(places);
                    for digits in [tie - 1, tie, tie + 1] {
                        check_reading(&format!("{digits}e-{places}"));
                    }
                }
            }

            #[test]
            fn a_tie_goes_to_the_even_one_unless_a_late_digit_breaks_it() {
                for odd in [1, 3, 5, 7] {
                    let tie = (1_u64 << $float::MANTISSA_DIGITS) + odd;
                    check_reading(&format!("{tie}"));
                    check_reading(&format!("{tie}.{}1", "0".repeat(70)));
                }
            }
        }
    };
}

agrees_with_std!(single, f32, u32, F32);
agrees_with_std!(double, f64, u64, F64);

#[test]
fn an_exponent_is_printed_only_for_the_very_large_and_small() {
    let numbers =
        [0.0, -0.5, 1800.0, 21.5, 0.000_001, 1.5e-7, 1e20, 1e21, -1.234_567_890_123_456_7e-6];
    let texts = [
        "0",
        "-0.5",
        "1800",
        "21.5",
        "0.000001",
        "1.5e-7",
        "100000000000000000000",
        "1e21",
        "-0.0000012345678901234567",
    ];
    assert_eq!(numbers.map(print), texts);
}

#[test]
fn what_is_not_finite_or_does_not_fit_is_not_printed() {
    assert_eq!(Value::F32(f32::NAN).print(&mut [0; 30]), Err(Error::InvalidArgument));
    assert_eq!(Value::F64(f64::INFINITY).print(&mut [0; 30]), Err(Error::InvalidArgument));
    assert_eq!(Value::I16(-100).print(&mut [0; 3]), Err(Error::TooLarge));
}

#[test]
fn each_integer_takes_its_whole_range_and_no_more() {
    macro_rules! check {
        ($($integer:ty),*) => {$(
            for (end, step) in [(<$integer>::MIN, -1), (<$integer>::MAX, 1)] {
                let kind = Value::from(end).kind();
                assert_eq!(print(end), end.to_string());
                assert_eq!(parse(kind, "", end.to_string()), Ok(end.into()));
                let beyond = (i128::from(end) + step).to_string();
                assert_eq!(parse(kind, "", beyond), Err(Rejection::OutOfRange));
            }
        )*};
    }
    check!(i8, i16, i32, i64, u8, u16, u32, u64);
}

#[test]
fn an_integer_may_be_written_as_a_float_but_is_never_rounded() {
    for text in ["20", "+20", "020", "20.0", "2e1", "2000E-2", "\u{FEFF}20\r\n"] {
        assert_eq!(parse(Kind::U8, "", text), Ok(Value::U8(20)), "{text}");
    }
    for text in ["20.5", "1e-1", "0.001"] {
        assert_eq!(parse(Kind::U8, "", text), Err(Rejection::NotAValue), "{text}");
    }
}

#[test]
fn half_a_number_is_none() {
    for text in ["", "-", ".", "e5", "1e", "1e+", "+-1", "1.2.3", "1 2", "0x10", "inf", "1\x002"] {
        for kind in [Kind::I32, Kind::F32, Kind::F64] {
            assert_eq!(parse(kind, "", text), Err(Rejection::NotAValue), "{text}");
        }
    }
}
