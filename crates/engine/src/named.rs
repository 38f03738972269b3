//! Enums whose variants have one name each, in JSON, in SQL and on the command line.

// `$text` is a `tt` because utoipa overlooks a `rename` that arrives as a `literal`.
macro_rules! named {
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:tt,)+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$meta])*
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $text)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> std::result::Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|variant| variant.as_str() == text);
                found.ok_or_else(|| format!("it must be one of {}", [$($text),+].join(", ")))
            }
        }

        impl From<$name> for brevi_sql::Value<'_> {
            fn from(value: $name) -> Self {
                Self::Text(value.as_str())
            }
        }

        impl brevi_sql::FromValue<'_> for $name {
            fn from_value(value: brevi_sql::Value<'_>) -> Option<Self> {
                <&str>::from_value(value)?.parse().ok()
            }
        }
    };
}
pub(crate) use named;
