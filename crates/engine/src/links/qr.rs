//! A link's QR code, as SVG or PNG.

use std::fmt::Write;
use std::sync::Arc;

use fast_qr::{ECL, QRBuilder, QRCode};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::destinations::query::SCAN_MARK;
use crate::error::damaged;
use crate::named::named;
use crate::{Caller, Engine, Error, Result, aside};

/// The blank modules on each side that the standard asks for.
const QUIET_ZONE: usize = 4;
const MAX_SIZE: usize = 4096;

named! {
    pub enum QrFormat {
        Svg = "svg",
        Png = "png",
    }
}

named! {
    pub enum Correction {
        Low = "L",
        Medium = "M",
        Quartile = "Q",
        High = "H",
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct QrQuery {
    /// `svg` by default.
    #[param(inline)]
    pub format: Option<QrFormat>,
    /// The width and height in pixels.
    #[param(maximum = 4096, default = 512)]
    size: Option<usize>,
    /// Six hex digits. Black by default.
    color: Option<String>,
    /// Six hex digits or `transparent`. White by default.
    background: Option<String>,
    /// How much of the code may be lost: about 7, 15, 25 or 30%. `M` by default.
    #[param(inline)]
    correction: Option<Correction>,
    /// With `domain`, one of the link's aliases to use in place of its own slug.
    slug: Option<String>,
    domain: Option<String>,
}

type Colour = [u8; 3];

fn colour(field: &str, text: &str) -> Result<Colour> {
    let mut colour = [0; 3];
    hex::decode_to_slice(text.trim_start_matches('#'), &mut colour)
        .map_err(|_| Error::invalid(field, format!("{field} must be six hex digits, such as 1a2b3c")))?;
    Ok(colour)
}

/// From 0 to 255, as a camera sees it.
fn brightness([red, green, blue]: Colour) -> u32 {
    (299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue)) / 1000
}

struct Picture {
    code: QRCode,
    size: usize,
    ink: Colour,
    paper: Option<Colour>,
}

impl Picture {
    fn modules(&self) -> usize {
        self.code.size + 2 * QUIET_ZONE
    }

    fn svg(&self) -> Vec<u8> {
        let (Self { size, .. }, modules, hex) =
            (self, self.modules(), |[r, g, b]: Colour| format!("#{r:02x}{g:02x}{b:02x}"));
        let mut svg = format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{size}" height="{size}" viewBox="0 0 {modules} {modules}" shape-rendering="crispEdges">"#
        );
        svg.extend(
            self.paper.map(|paper| {
                format!(r#"<rect width="{modules}" height="{modules}" fill="{}"/>"#, hex(paper))
            }),
        );
        let _ = write!(svg, r#"<path fill="{}" d=""#, hex(self.ink));
        for y in 0..self.code.size {
            let mut x = QUIET_ZONE;
            for run in self.code[y].chunk_by(|one, next| one.value() == next.value()) {
                if run[0].value() {
                    let _ = write!(svg, "M{x} {}h{1}v1h-{1}z", y + QUIET_ZONE, run.len());
                }
                x += run.len();
            }
        }
        (svg + "\"/></svg>\n").into()
    }

    /// Each module is a whole number of pixels, and what is left over widens the border.
    fn png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let (scale, stride) = (self.size / self.modules(), self.size.div_ceil(8));
        let (border, mut pixels, mut file) =
            ((self.size - scale * self.code.size) / 2, vec![0; stride * self.size], Vec::new());
        for y in 0..self.code.size {
            let mut line = vec![0u8; stride];
            let dark = (0..scale * self.code.size).filter(|x| self.code[y][x / scale].value());
            dark.map(|x| x + border).for_each(|x| line[x / 8] |= 0x80 >> (x % 8));
            pixels
                .chunks_mut(stride)
                .skip(border + y * scale)
                .take(scale)
                .for_each(|row| row.copy_from_slice(&line));
        }
        let mut encoder = png::Encoder::new(&mut file, self.size as u32, self.size as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_depth(png::BitDepth::One);
        encoder.set_palette([self.paper.unwrap_or([255; 3]), self.ink].concat());
        if self.paper.is_none() {
            encoder.set_trns(vec![0]);
        }
        encoder.write_header()?.write_image_data(&pixels)?;
        Ok(file)
    }
}

impl Engine {
    /// The code holds the short URL with a mark, by which its scans are told from other clicks.
    pub async fn qr_code(self: &Arc<Self>, caller: &Caller, id: &str, query: QrQuery) -> Result<Vec<u8>> {
        let (link, size) = (self.link(caller, id).await?, query.size.unwrap_or(512));
        let wanted =
            (query.slug.as_ref().unwrap_or(&link.slug), query.domain.as_ref().unwrap_or(&link.domain));
        let names = link.aliases.iter().map(|alias| ((&alias.slug, &alias.domain), &alias.short_url));
        let url =
            names.chain([((&link.slug, &link.domain), &link.short_url)]).find(|(name, _)| *name == wanted);
        let text = format!(
            "{}?{SCAN_MARK}",
            url.ok_or_else(|| Error::invalid("slug", "the link has no such alias"))?.1
        );
        let ink = query.color.map_or(Ok([0; 3]), |text| colour("color", &text))?;
        let paper = match query.background.as_deref() {
            Some("transparent") => None,
            text => Some(text.map_or(Ok([255; 3]), |text| colour("background", text))?),
        };
        if paper.is_some_and(|paper| brightness(paper).abs_diff(brightness(ink)) < 80) {
            return Err(Error::invalid(
                "color",
                "color and background are too alike in brightness to be scanned",
            ));
        }
        let level = [ECL::L, ECL::M, ECL::Q, ECL::H][query.correction.unwrap_or(Correction::Medium) as usize];
        aside(move || {
            let code = QRBuilder::new(text).ecl(level).build().map_err(|_| {
                Error::invalid("correction", "the short URL is too long for so much correction")
            })?;
            let picture = Picture { code, size, ink, paper };
            // With one pixel to a module, no reader manages.
            if !(2 * picture.modules()..=MAX_SIZE).contains(&size) {
                return Err(Error::invalid(
                    "size",
                    format!("size must be from {} to {MAX_SIZE} for this link", 2 * picture.modules()),
                ));
            }
            Ok(if query.format == Some(QrFormat::Png) {
                picture.png().map_err(damaged)?
            } else {
                picture.svg()
            })
        })
        .await
    }
}
