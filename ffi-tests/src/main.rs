//! Prints the generated header, for `make header`.

fn main() {
    print!("{}", include_str!(env!("GENERATED_HEADER")));
}
