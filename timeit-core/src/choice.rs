//! Enums that users choose by a word, in settings, flags and files alike.

use std::fmt::{self, Display};

/// Defines such an enum with its `Display` and `FromStr`, so that a word stands in one place.
/// Words after a `|` are accepted too.
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $name:ident as $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$variant_meta])* #[doc = ""] #[doc = concat!("Spelled `", $word, $("` or `", $alias,)* "`.")] $variant,)*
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
                let is = |known: &&str| word.trim().eq_ignore_ascii_case(known);
                None$(.or([$word $(, $alias)*].iter().any(is).then_some(Self::$variant)))*
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.word())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                Self::from_word(word).ok_or_else(|| {
                    let unknown = $crate::choice::Unknown { what: $what, given: word, choices: Self::ALL };
                    $crate::error::Error::new(unknown.to_string())
                })
            }
        }
    };
}
pub(crate) use choice;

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
