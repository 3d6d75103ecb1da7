//! The Python module `linkgauge.base._core`. A binding borrows arrays, releases the GIL and calls one kernel.

mod beliefs;
mod classes;
mod cluster;
mod comparer;
mod counts;
mod fields;
mod similarity;
mod simulate;
mod text;

use std::{
    cell::Cell,
    sync::mpsc::{self, RecvTimeoutError},
    time::Duration,
};

use numpy::{PyArray1, PyArray2, PyReadonlyArray1, prelude::*};
use pyo3::{
    exceptions::{PyKeyboardInterrupt, PyOSError},
    prelude::*,
};

use crate::{
    monitor::{Halt, Monitor},
    records::Records,
};

type In<'py, T> = PyReadonlyArray1<'py, T>;
type Out<'py, T> = Bound<'py, PyArray1<T>>;

pyo3::import_exception!(linkgauge.base.errors, LimitError);

impl From<Halt> for PyErr {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Interrupted => PyKeyboardInterrupt::new_err(()),
            Halt::TooManyKept(limit) => LimitError::new_err(format!(
                "More than {limit} pairs are close enough to keep. Compare more fields or use tighter blocking rules."
            )),
        }
    }
}

thread_local! {
    static THREADS: Cell<usize> = const { Cell::new(0) };
}

/// Sets how many threads the calling thread's kernels use, 0 for all cores, and returns the last setting.
#[pyfunction]
fn set_threads(count: usize) -> usize {
    THREADS.replace(count)
}

/// Runs a kernel without the GIL. The calling thread meanwhile reports progress and watches for Ctrl-C.
/// Each call has its own pool, because a global one would hang in a forked process.
fn run<T: Send>(
    py: Python,
    progress: Option<&Py<PyAny>>,
    kernel: impl FnOnce(&Monitor) -> T + Send,
) -> PyResult<T> {
    let threads = THREADS.get();
    py.detach(|| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let pool = pool.map_err(|error| PyOSError::new_err(error.to_string()))?;
        let monitor = &Monitor::default();
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(kernel(monitor))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(100)) {
                    Ok(result) => return Ok(result),
                    // The kernel panicked, and the scope is about to pass that on.
                    Err(RecvTimeoutError::Disconnected) => return Err(Halt::Interrupted.into()),
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| {
                        py.check_signals()?;
                        progress.map(|report| report.call1(py, (monitor.done(),))).transpose()
                    })
                    .inspect_err(|_| monitor.stop())?,
                };
            }
        })
    })
}

/// Runs a kernel on the records that a matrix of codes holds.
fn run_on<T: Send>(
    codes: &Bound<PyArray2<u32>>,
    progress: Option<&Py<PyAny>>,
    kernel: impl FnOnce(Records, &Monitor) -> T + Send,
) -> PyResult<T> {
    let codes = codes.readonly();
    let records = Records { codes: codes.as_slice()?, width: codes.shape()[1] };
    run(codes.py(), progress, |monitor| kernel(records, monitor))
}

#[pymodule]
mod _core {
    #[pymodule_export]
    use super::{
        beliefs::{assign_greedy, assign_optimal, openness, pair_products},
        classes::Classes,
        cluster::{cluster, components, rejoin},
        comparer::{Blocking, Comparer},
        counts::{count_key_links, count_scanned_links, key_components},
        fields::TrigramRarities,
        set_threads,
        similarity::{similarities, sound_codes},
        simulate::{simulate_passes, simulate_ranks},
        text::{encode, order_ids, phonetic_codes},
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
