// Package bridge runs the Python package's requests. It has no cgo: libvgauss adds that.
//
// A request is JSON that names an operation, with buffers that view the caller's arrays. It runs as
// a job, on which the caller waits a moment at a time, so that it can see a signal and end the job.
// The job's last [Message] is its result. Those before it are questions for the partitions of a
// distributed fit, which the caller carries to them and answers.
//
// Jobs, models and partitions are held under numbers of the caller's choosing until [Release].
package bridge
