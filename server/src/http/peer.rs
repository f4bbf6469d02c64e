//! Who is at the other end of a connection.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::connect_info::Connected;
use axum::serve::IncomingStream;
use tokio::net::TcpListener;
use tokio::sync::OnceCell;

/// The kernel's list can skip a connection when others come or go while it is read.
const READINGS: usize = 3;

/// One connection, shared by its requests.
#[derive(Clone)]
pub struct Peer {
    /// The peer's address, then the server's.
    ends: Option<[SocketAddr; 2]>,
    is_own_user: Arc<OnceCell<bool>>,
}

impl Connected<IncomingStream<'_, TcpListener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, TcpListener>) -> Self {
        let _ = stream.io().set_nodelay(true);
        let ends = stream.io().local_addr().ok().map(|server| [*stream.remote_addr(), server]);
        Self { ends, is_own_user: Arc::default() }
    }
}

impl Peer {
    /// Whether a process of the server's user, on this machine, holds the other end. An SSH tunnel's end is its user's.
    pub async fn is_own_user(&self) -> bool {
        let Some(ends) = self.ends else { return false };
        let look_up = async || {
            let owner = tokio::task::spawn_blocking(move || (0..READINGS).find_map(|_| owner(ends))).await;
            owner.ok().flatten() == Some(rustix::process::geteuid().as_raw())
        };
        *self.is_own_user.get_or_init(look_up).await
    }
}

/// The user id of the socket at the first of these ends.
fn owner(ends: [SocketAddr; 2]) -> Option<u32> {
    // A program may reach an IPv4 address through an IPv6 socket.
    let plain = |ends: [SocketAddr; 2]| ends.map(|end| (end.ip().to_canonical(), end.port()));
    let mut sockets = [procfs::net::tcp, procfs::net::tcp6].into_iter().flat_map(|list| list().unwrap_or_default());
    let socket = sockets.find(|socket| plain([socket.local_address, socket.remote_address]) == plain(ends))?;
    // A socket that its process has closed has no inode, and is listed as root's.
    (socket.inode != 0).then_some(socket.uid)
}
