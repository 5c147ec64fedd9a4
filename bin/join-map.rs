use mrjoin::base::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    memory::guard("join-map", String::new());
    mrjoin::cli::join_map::main()
}
