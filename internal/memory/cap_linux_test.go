package memory

import (
	"math"
	"testing"
	"testing/fstest"
)

func TestGroupLimit(t *testing.T) {
	for name, c := range map[string]struct {
		memberships string
		files       map[string]string
		want        float64
	}{
		"a step of a Slurm job": {"0::/slurm/job_7/step_0\n", map[string]string{"slurm/memory.max": "9000", "slurm/job_7/memory.max": "4000\n", "slurm/job_7/step_0/memory.max": "max\n"}, 4000},
		"version 1":             {"5:cpu:/other\n4:memory:/a/b\n0::/\n", map[string]string{"memory/a/b/memory.limit_in_bytes": "3000", "other/memory.max": "1"}, 3000},
		"a container":           {"4:memory:/docker/abc\n", map[string]string{"memory/memory.limit_in_bytes": "2000"}, 2000},
		"no limit":              {"0::/\n", map[string]string{"memory.max": "max"}, math.Inf(1)},
	} {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(c.memberships)}}
		for file, content := range c.files {
			root["sys/fs/cgroup/"+file] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := groupLimit(root); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
