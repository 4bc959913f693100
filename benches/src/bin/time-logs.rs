//! Times reading a log, for `peers/logs.py`.

fn main() {
    let path = std::env::args().nth(1).expect("usage: time-logs LOG");
    let log = underfoot_benches::time(|| underfoot::logs::read(&path).expect("the log reads"));
    println!("samples {}", log.drive.imu().times().len());
}
