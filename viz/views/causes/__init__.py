"""Why a run was slow or wrong: its findings, its critical path and its wait states."""
