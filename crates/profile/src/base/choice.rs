//! Enums that users choose by a word, in settings, flags and files alike.

use std::fmt::{self, Display};

/// Defines such an enum with its `Display` and `FromStr`, so that a word stands in one place.
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $name:ident as $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$variant_meta])* #[doc = ""] #[doc = concat!("Spelled `", $word, "`.")] $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) const fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }

            /// Case and surrounding space do not count. It does not allocate.
            pub(crate) fn from_word(word: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|known| word.trim().eq_ignore_ascii_case(known.word()))
            }
        }

        $crate::base::choice::spelled!($name as $what);
    };
}
pub(crate) use choice;

/// Gives `Display` and `FromStr` to an enum that has `ALL`, `word` and `from_word`.
macro_rules! spelled {
    ($name:ident as $what:literal) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.word())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::base::error::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                Self::from_word(word).ok_or_else(|| {
                    let unknown =
                        $crate::base::choice::Unknown { what: $what, given: word, choices: Self::ALL };
                    $crate::base::error::Error::new(unknown.to_string())
                })
            }
        }
    };
}
pub(crate) use spelled;

/// The message for a word that is none of the choices.
pub(crate) struct Unknown<'a, T> {
    pub what: &'a str,
    pub given: &'a str,
    pub choices: &'a [T],
}

impl<T: Display> Display for Unknown<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown {} {:?}; choose from", self.what, self.given)?;
        let separators = std::iter::once(" ").chain(std::iter::repeat(", "));
        separators.zip(self.choices).try_for_each(|(separator, choice)| write!(f, "{separator}{choice}"))
    }
}
