//! An XML document as a tree, which quick-xml writes and escapes.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

pub struct Node {
    name: String,
    attributes: Vec<(&'static str, String)>,
    children: Vec<Node>,
    text: Option<String>,
}

pub fn node(name: &str) -> Node {
    Node { name: name.into(), attributes: Vec::new(), children: Vec::new(), text: None }
}

impl Node {
    pub fn set(mut self, name: &'static str, value: impl ToString) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }

    pub fn set_some(self, name: &'static str, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.set(name, value),
            None => self,
        }
    }

    pub fn at(self, x: usize, y: usize) -> Self {
        self.set("x", x).set("y", y)
    }

    pub fn sized(self, width: usize, height: usize) -> Self {
        self.set("width", width).set("height", height)
    }

    pub fn child(self, child: Self) -> Self {
        self.children([child])
    }

    pub fn children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// In place of children.
    pub fn text(self, text: &str) -> Self {
        Self { text: Some(text.into()), ..self }
    }

    /// The file of which this is the root.
    pub fn document(&self) -> String {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        let declaration = Event::Decl(BytesDecl::new("1.0", Some("utf-8"), None));
        let written = writer.write_event(declaration).and_then(|()| self.write(&mut writer));
        written.expect("a Vec takes any write");
        String::from_utf8(writer.into_inner()).expect("all that went in was UTF-8") + "\n"
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let attributes = self.attributes.iter().map(|(name, value)| (*name, value.as_str()));
        let element = writer.create_element(&self.name).with_attributes(attributes);
        match &self.text {
            Some(text) => element.write_text_content(BytesText::new(text)),
            None if self.children.is_empty() => element.write_empty(),
            None => element.write_inner_content(|writer| {
                self.children.iter().try_for_each(|child| child.write(writer))
            }),
        }
        .map(drop)
    }
}
