package zookeeper

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/holdpoint/holdpoint/internal/systems/pravega"
)

const (
	srvrReply  = "Zookeeper version: 3.8.0-${mvngit.commit.id}, built on 2024-12-29 17:54 UTC\nZxid: 0x100000002\nMode: follower\nNode count: 7\n"
	notServing = "This ZooKeeper instance is not currently serving requests\n"
	confReply  = "clientPort=2181\nserverId=1\nmembership: \n" +
		"server.3=zk-2.zk-headless:2888:3888:observer;0.0.0.0:2181\n" +
		"server.1=observer:2888:3888:participant;0.0.0.0:2181\nversion=100000000"
	mntrReply = "zk_server_state\tleader\nzk_synced_followers\t2\nzk_synced_non_voting_followers\t0\n"
	httpReply = "HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\n\r\n"
)

func TestParseMode(t *testing.T) {
	for _, tt := range []struct {
		reply string
		want  pravega.Mode
		err   error
	}{
		{srvrReply, pravega.ModeFollower, nil},
		{"Mode: leader\r\n", pravega.ModeLeader, nil},
		{"Mode: standalone\n", pravega.ModeLeader, nil},
		{"Mode: observer\n", pravega.ModeObserver, nil},
		{"READ-ONLY mode; serving only read-only clients\nMode: read-only\n", pravega.ModeNotServing, nil},
		{notServing, pravega.ModeNotServing, nil},
		{"srvr is not executed because it is not in the whitelist.\n", "", errNotWhitelisted},
		{"", "", io.EOF},
		{"imok", "", errMalformed},
		{"Mode: lead", "", errMalformed},
		{httpReply, "", errMalformed},
		{"Mode: leader\n" + strings.Repeat("x", maxLine+1), "", errMalformed},
	} {
		if got, err := parseMode(strings.NewReader(tt.reply)); got != tt.want || !errors.Is(err, tt.err) {
			t.Errorf("%.60q: got %q, %v; want %q, %v", tt.reply, got, err, tt.want, tt.err)
		}
	}
}

func TestParseServers(t *testing.T) {
	got, err := parseServers(strings.NewReader(confReply))
	if want := []pravega.Server{{ID: 1}, {ID: 3, Observer: true}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for name, reply := range map[string]string{
		"standalone":         "clientPort=2181\nserverId=0\n",
		"not serving":        notServing,
		"no servers":         "version=0",
		"bad ID":             "server.1=a\nserver.x=b\nversion=0",
		"negative ID":        "server.-1=a\nversion=0",
		"repeated ID":        "server.1=a\nserver.1=b\nversion=0",
		"server past finish": "server.1=a\nversion=0\nserver.2=b",
	} {
		if got, err := parseServers(strings.NewReader(reply)); got != nil || !errors.Is(err, errMalformed) {
			t.Errorf("%s: got %v, %v; want a malformed reply", name, got, err)
		}
	}
}

func TestATruncatedMembershipIsNotASmallerOne(t *testing.T) {
	for cut := range strings.Index(confReply, "version") {
		if got, err := parseServers(strings.NewReader(confReply[:cut])); err == nil {
			t.Errorf("%q gave %v", confReply[:cut], got)
		}
	}
}

func TestParseFollowers(t *testing.T) {
	for reply, want := range map[string]int{
		mntrReply: 2, "zk_synced_followers\t2.0\n": 2, "zk_synced_followers\t0.0\n": 0, "zk_synced_followers\t10.0\n": 10,
	} {
		if got, err := parseFollowers(strings.NewReader(reply)); got != want || err != nil {
			t.Errorf("%q: got %d, %v; want %d", reply, got, err, want)
		}
	}
	for _, reply := range []string{
		"zk_server_state\tfollower\n", "zk_synced_followers\t-1\n", "zk_synced_followers\t1e9\n",
		"zk_synced_followers\t1.5\n", "zk_synced_followers\tNaN\n",
	} {
		if got, err := parseFollowers(strings.NewReader(reply)); !errors.Is(err, errMalformed) {
			t.Errorf("%q: got %d, %v; want a malformed reply", reply, got, err)
		}
	}
}

func TestABrokenConnectionSpoilsTheReply(t *testing.T) {
	reply := io.MultiReader(strings.NewReader(srvrReply), iotest.ErrReader(io.ErrClosedPipe))
	if got, err := parseMode(reply); got != pravega.ModeUnknown || !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzFourLetterWords(f *testing.F) {
	for _, seed := range []string{srvrReply, notServing, confReply, mntrReply, httpReply} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if mode, err := parseMode(strings.NewReader(reply)); (mode == pravega.ModeUnknown) != (err != nil) {
			t.Errorf("mode %q with error %v", mode, err)
		}
		if followers, _ := parseFollowers(strings.NewReader(reply)); followers < 0 || followers > maxServers {
			t.Errorf("%d followers", followers)
		}
		servers, err := parseServers(strings.NewReader(reply))
		if (servers == nil) != (err != nil) || len(servers) > maxServers {
			t.Errorf("%d servers with error %v", len(servers), err)
		}
		for i := 1; i < len(servers); i++ {
			if servers[i-1].ID >= servers[i].ID {
				t.Errorf("servers out of order: %v", servers)
			}
		}
	})
}
