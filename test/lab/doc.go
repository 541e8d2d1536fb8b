// Package lab runs Holdpoint against real programs on loopback: etcd,
// kube-apiserver and, on request, the controller manager and the scheduler with
// a stand-in for the kubelet. `make tools` installs them.
//
//	c := lab.Start(t, lab.Options{Controllers: true})
//	c.Create(t, lab.Node("a", "east"), lab.Namespace("shop"), lab.StorageClass(),
//		lab.LocalVolume("a-0", "a"), lab.LocalVolume("a-1", "a"),
//		lab.StatefulSet("shop", "db", 2, lab.Claims("data")))
//	c.WaitReady(t, "shop", "db")
//	c.Create(t, lab.Node("b", "east"))
//
//	result := lab.Holdpoint(t, "check", "--kubeconfig", c.Kubeconfig, "--grace=0s")
//
//	server := lab.Serve(t, "--kubeconfig", c.Kubeconfig)
//	lab.Eventually(t, "the gate to close", func() error {
//		return server.Scrape(t).Expect(0, "holdpoint_upgradeable")
//	})
//
// Whatever goes wrong fails the T that was passed, and whatever was started ends
// with it. Methods take a T of their own, so that subtests can share a cluster.
// Outside a test, [Main] provides one.
//
// No program started here sees the caller's kubeconfig, and every pod that the
// lab runs or loads has a loopback address.
package lab
