//! Words below a chart that leaves its page.

use crate::Ink;
use crate::canvas::{self, Align, Figure, Font};

const LINE: f64 = 16.0;
const MARGIN: f64 = 8.0;

impl Figure {
    /// The SVG of a figure that was drawn at `width`, with its title and these names and values below it.
    pub fn captioned_svg(&self, width: f64, title: &str, facts: &[(String, String)]) -> String {
        let facts = facts.iter().map(|(name, value)| (format!("{name}: {value}"), Ink::Muted));
        let paragraphs = [(title.to_owned(), Ink::Text)].into_iter().chain(facts);
        let lines: Vec<(String, Ink)> = paragraphs
            .flat_map(|(text, ink)| wrapped(&text, width - 2.0 * MARGIN).into_iter().map(move |line| (line, ink)))
            .collect();
        let caption = canvas::draw(width, LINE * lines.len() as f64 + 3.0 * MARGIN, |canvas| {
            canvas.line([(0.0, MARGIN), (width, MARGIN)], Ink::Grid, 1);
            for (row, (line, ink)) in lines.iter().enumerate() {
                canvas.text(line, (MARGIN, 2.0 * MARGIN + LINE * (row as f64 + 0.5)), Align::Start, Font::Label, *ink);
            }
        });
        let (width, top) = (width as u32, self.height as u32);
        let height = top + caption.height as u32;
        format!(
            "<svg width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             xmlns=\"http://www.w3.org/2000/svg\">\n{}<g transform=\"translate(0 {top})\">\n{}</g>\n</svg>\n",
            self.svg, caption.svg
        )
    }
}

/// Breaks between words, and inside a word only if it is wider than a line.
fn wrapped(text: &str, width: f64) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for character in text.chars() {
        line.push(character);
        if Font::Label.width(&line) > width {
            let rest = line.split_off(line.rfind(' ').map_or(line.len() - character.len_utf8(), |space| space + 1));
            lines.push(std::mem::replace(&mut line, rest));
        }
    }
    lines.push(line);
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_text_loses_nothing_and_fits() {
        let text = format!("Hidden rows: fill, {}, copy", "k".repeat(50));
        let lines = wrapped(&text, 140.0);
        assert_eq!(lines.concat(), text);
        assert_eq!(lines[0], "Hidden rows: fill, ");
        assert!(lines.iter().all(|line| Font::Label.width(line.trim_end()) <= 140.0), "{lines:?}");
    }
}
