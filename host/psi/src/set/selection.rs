//! Where in a file the items are.

/// Where in a file the items are.
#[derive(Clone, Copy, Debug, Default)]
pub enum Layout<'a> {
    /// One on each line. A file that looks like a table is refused.
    #[default]
    List,
    /// One on each line, whatever the lines look like.
    Lines,
    /// In the column of a table that has this name, in any letter case, or else this number.
    Column(&'a str),
}

/// A [`Layout`], with what else there is to choose. The default is [`Layout::List`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection<'a> {
    /// A table's columns, each by its name in any letter case or by its number from 1; or a vCard's
    /// properties.
    pub columns: Vec<&'a str>,
    /// Whether each whole line of a text file is an item, whatever it looks like.
    pub lines: bool,
    /// Whether the first line is known to hold items. Columns are then numbers.
    pub no_header: bool,
    /// What divides a text's cells: a comma, a semicolon, a tab or a bar. Without it, the table shows which.
    pub delimiter: Option<char>,
    /// A spreadsheet's sheet, by its name. Without it, the first that has the columns is read.
    pub sheet: Option<&'a str>,
}

impl<'a> From<Layout<'a>> for Selection<'a> {
    fn from(layout: Layout<'a>) -> Self {
        match layout {
            Layout::List => Self::default(),
            Layout::Lines => Self { lines: true, ..Self::default() },
            Layout::Column(name) => Self { columns: vec![name], ..Self::default() },
        }
    }
}
