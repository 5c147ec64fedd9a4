use mrjoin::base::memory;

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

fn main() -> std::process::ExitCode {
    memory::guard("join-merge", String::new());
    mrjoin::cli::join_merge::main()
}
