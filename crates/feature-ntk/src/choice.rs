//! Names for the two-way choices.

/// Implements `FromStr` and `Display` for an enum of two variants.
macro_rules! named {
    ($choice:ident, $what:literal, $first:ident = $one:literal, $second:ident = $other:literal) => {
        impl std::str::FromStr for $choice {
            type Err = crate::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text {
                    $one => Ok(Self::$first),
                    $other => Ok(Self::$second),
                    _ => Err(crate::Error::syntax($what, text, concat!($one, " or ", $other))),
                }
            }
        }

        impl std::fmt::Display for $choice {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(match self {
                    Self::$first => $one,
                    Self::$second => $other,
                })
            }
        }
    };
}

pub(crate) use named;
